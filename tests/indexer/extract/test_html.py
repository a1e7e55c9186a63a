import pytest

from indexer.extract import registry
from indexer.extract.document import Selectors, Source
from indexer.navigation import Link
from indexer.page import TERM_LEVEL
from indexer.util.errors import FormicaryError

URL = "https://example.org/docs/page?x=1"
PROSE = "<p>" + "Leafcutter ants carry leaves home to feed the fungus that they live on. " * 12


def read_page(markup, **selectors):
    return registry.extract_document(
        Source(markup.encode(), "text/html", URL, Selectors(**selectors))
    )


def read_sections(markup):
    document = read_page(markup)
    lines = document.text.split("\n")
    return [(lines[section.line], section.anchor) for section in document.sections]


@pytest.mark.parametrize("rest", ["", PROSE, "<pre>code</pre>"])
def test_block_tags_separate_words_and_inline_tags_do_not(rest):
    markup = "<ul><li>Install</li><li>Upgrade</li></ul><p><b>W</b>ord</p>"
    markup += "<details><summary>Why</summary>Because</details>"
    lines = read_page(markup + rest).text.split("\n")
    assert lines[:5] == ["Install", "Upgrade", "Word", "Why", "Because"]


def test_boilerplate_around_an_article_is_removed():
    markup = f"""<div class="sidebar"><a href="/a">Popular</a> this week</div>
        <article><h1>Farmers</h1>{PROSE}</article><div class="cookie-banner">Accept</div>"""
    text = read_page(markup).text
    assert text.startswith("Farmers\nLeafcutter")
    assert text.endswith("live on.")


def test_documentation_keeps_code_tables_and_definitions():
    markup = """<div>Version 3</div><div role="main"><nav>Next</nav><script>x()</script>
        <pre>import ants\n  ants.dig()</pre>
        <table><tr><td><a href="a">dig</a><td>makes tunnels</table>
        <dl class="footnote"><dt>queen<dd>lays eggs</dl></div>"""
    assert read_page(markup).text == "import ants\nants.dig()\ndig makes tunnels\nqueen\nlays eggs"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            '<dl><dt id="asyncio.gather">\n<span>asyncio.</span>gather()'
            '<a class="headerlink" href="#asyncio.gather">¶</a></dt><dd>Runs.</dd></dl>',
            [("asyncio.gather()", "asyncio.gather")],
        ),
        (
            '<section id="s"><span id="old"></span><h2>Nests<a href="#s">#</a></h2>',
            [("Nests", "s")],
        ),
        ('<div id="s"><div><div><h2>Nests</h2></div></div></div>', [("Nests", "s")]),
        ('<p>Intro</p><a name="s"></a><h2>Nests</h2>', [("Nests", "s")]),
        ('<h2><a name="s"></a>Nests</h2>', [("Nests", "s")]),
        ('<div id="s"><p>Intro</p><h2>Nests</h2></div><h3></h3>', [("Nests", "")]),
        (f'<article>{PROSE}<h2 id="s">Nests</h2>{PROSE}</article>', [("Nests", "s")]),
        ('<dl><dt><a href="other.html">Contents entry</a></dt></dl>', []),
    ],
)
def test_headings_and_terms_become_sections(markup, expected):
    assert read_sections(markup) == expected


def test_keep_and_drop_selectors_determine_the_main_text():
    markup = "<p>Out</p><b class=k>One <i>advert</i></b><b class=k>Two</b>"
    assert read_page(markup, keep=".k", drop="i").text == "One\nTwo"
    assert read_page("<p>All</p>", keep=".k").text == "All"
    assert read_page("<nav>Menu</nav>All", keep="body").text == "Menu\nAll"
    with pytest.raises(FormicaryError, match="not a CSS selector"):
        read_page(markup, keep="p[")


def test_title_and_language_are_read():
    document = read_page('<html lang="pt-BR"><title> Formigas\n cortadeiras </title>')
    assert (document.title, document.language) == ("Formigas cortadeiras", "pt")
    assert read_page("<p>Intro<h1>Heading</h1>").title == "Heading"


@pytest.mark.parametrize(
    ("content", "body", "expected"),
    [
        ("0; url=new", "", "https://example.org/docs/new"),
        ("2.5,URL='new#top'", "This page has moved.", "https://example.org/docs/new"),
        ("0; new", "", "https://example.org/docs/new"),
        ("0; url=new", PROSE, ""),
        ("1800; url=logout", "Your account", ""),
        ("5", "Live scores", ""),
        ("5; url=page?x=1", "Live scores", ""),
    ],
)
def test_refresh_is_a_redirect_only_with_short_text_and_short_delay(content, body, expected):
    assert (
        read_page(f'<meta http-equiv="refresh" content="{content}">{body}').redirect_url == expected
    )


def test_follow_urls_are_resolved_and_deduplicated():
    markup = '<nav><a href="a#1"></a></nav><a href="./a#2"></a><a href="?b=2&a=1"></a><a href="#">'
    assert read_page(markup).follow_urls == [
        "https://example.org/docs/a",
        "https://example.org/docs/page?b=2&a=1",
    ]
    assert read_page('<frameset><frame src="a"></frameset>').follow_urls == [
        "https://example.org/docs/a"
    ]
    markup = '<base href="/v2/"><meta http-equiv="Refresh" content="0; URL=new">'
    assert read_page(markup).follow_urls == ["https://example.org/v2/new"]


def test_sections_have_their_levels():
    sections = read_page("<h1>A</h1><h3>B</h3><dl><dt>C<dd>d</dl>").sections
    assert [section.level for section in sections] == [1, 3, TERM_LEVEL]


def test_links_have_anchor_text_and_main_text_flag():
    markup = '<nav><a href="a">Menu</a></nav><p><a href="a#x">The <b>ants</b></a></p>'
    target = "https://example.org/docs/a"
    assert read_page(markup).navigation.links == [
        Link(target, "Menu", False),
        Link(target, "The ants", True),
    ]


def test_dates_and_alternates_are_read_from_the_head():
    document = read_page("""<meta property="article:published_time" content="2025-03-01T10:00:00Z">
        <script type="application/ld+json">[{"dateModified": "2026-01-02"}]</script>
        <link rel="alternate" hreflang="pt-BR" href="/pt/"><link rel="alternate" href="/feed">""")
    assert (document.published, document.modified) == ("2025-03-01", "2026-01-02")
    assert document.navigation.alternates == {"pt-br": "https://example.org/pt/"}
    assert read_page('<meta name="date" content="last Tuesday">').published == ""


@pytest.mark.parametrize("media_type", ["text/html", "text/x-html-fragment"])
@pytest.mark.parametrize(
    "ruby",
    [
        "図<rt>と</rt>書<rt>しょ</rt>館<rt>かん</rt>",
        "<rb>図書館</rb><rp>(</rp><rt>としょかん</rt><rp>)</rp><rtc>library</rtc>",
    ],
)
def test_ruby_annotations_do_not_split_words(ruby, media_type):
    source = Source(f"<p>市立<ruby>{ruby}</ruby>です</p>".encode(), media_type)
    assert registry.extract_document(source).text == "市立図書館です"


CODE = "import ants\nants.dig(2)"


def format_numbered_lines(template):
    return "\n".join(template.format(*pair) for pair in enumerate(CODE.split("\n"), 9))


@pytest.mark.parametrize(
    "markup",
    [
        *(
            f"<pre>{format_numbered_lines(template)}</pre>"
            for template in (
                '<span class="linenos">{:2}</span>{}',  # Pygments
                '<span style="padding-left: 5px">{}</span>{}',  # Pygments, without classes
                '<span class="line"><span class="ln">{}</span><span class="cl">{}</span></span>',
                '<span style="user-select:none">{}</span>{}',  # Chroma, without classes
                '<span class="source-line-no">{:03}</span>{}',  # Javadoc
                '<a class="unknown">{}</a>{}',
                "<i>{:3} </i>{}",
            )
        ),
        *(
            f"<table><tr>{gutter}<td><pre>{CODE}</pre></table>"
            for gutter in (
                '<td class="linenos"><div class="linenodiv"><pre>1\n2</pre></div>',  # Pygments
                '<td><pre><code><span class="lnt">1\n</span><span class="lnt">2\n</span></pre>',
                '<td class="rouge-gutter gl"><pre class="lineno">1\n2\n</pre>',
                '<td class="gutter"><div>1</div><div>2</div>',  # SyntaxHighlighter
                "<td><pre>1\n2</pre>",
            )
        ),
        f"<table>{format_numbered_lines('<tr><td class=hljs-ln-numbers>{}<td>{}')}</table>",
        format_numbered_lines(
            '<div class="line"><span class="lineno">{:5}</span>&#160;{}</div>'
        ),  # Doxygen
        f'<pre class="line-numbers"><code>{CODE}<span class="line-numbers-rows"></span></pre>',
    ],
)
def test_code_line_numbers_are_removed(markup):
    assert read_page(markup).text == CODE


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<pre><span class="mi">1</span>,ant\n<span class="mi">2</span>,bee</pre>', "1,ant\n2,bee"),
        ('<pre class="line-numbers"><code>42</code></pre>', "42"),
        ("<pre>1\n2\n3</pre>", "1\n2\n3"),
        ('<div class="gutter">404</div>', "404"),
    ],
)
def test_numbers_that_are_content_are_kept(markup, expected):
    assert read_page(markup).text == expected


@pytest.mark.parametrize("content", ["<p>Ants dig.</p>", PROSE, "<pre>ants.dig()</pre>"])
@pytest.mark.parametrize(
    "template",
    [
        "<div data-nosnippet><p>{notice}</p></div>{content}",
        "<main>{content}<p><span data-nosnippet>{notice}</span></p></main>",
        '<main>{content}<div class="docInfo">{notice}</div></main>',
        "<div>{content}<footer><div>{notice}</div></footer></div>",
    ],
)
def test_nosnippet_elements_and_page_footers_are_removed(template, content):
    notice = "Except where otherwise noted, this site uses cookies and has a licence."
    document = read_page(template.format(notice=notice, content=content))
    assert (document.text, document.side_texts) == (read_page(content).text, ())


def test_a_sections_footer_and_a_kept_nosnippet_element_are_indexed():
    assert read_page("<section>Ants<footer>By Ada</footer></section>").text == "Ants\nBy Ada"
    assert read_page("<div data-nosnippet><p class=k>Ants</p></div>", keep=".k").text == "Ants"
