"""Tests that the visible text of pages, files and records is searchable, and other text is not."""

import pytest

from formicary import Formicary, cluster
from indexer.extract.records.pages import strip_markup
from tests.pdfs import build_pdf
from tests.servers import Reply, Server, build_html_reply

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1 chunky pixels"
PROSE = "<p>" + "Leafcutter ants carry leaves home to feed the fungus that they live on. " * 12
WRAPPED_LINES = (
    "Every employee who has worked here for a year may ask for parental",
    "leave at any time. The rule is in the handbook, and it is also well-",
    "known to the managers of the offices in each of our several inter-",
    "national regions, who will pass the request on to the office in New",
    "York within a week.",
    "Sick days",
    "Call before nine.",
)
XHTML = """<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title>X</title>
<script src="a.js"/></head><body><p>{} <a href="{}">on</a></p></body></html>"""
WIKI = """<main><h1>Voles</h1>
<h2>Diet<span class="mw-editsection">[<a href="?e">edit</a>]</span></h2>
<p>Grass.</p><h2>Runs <span>[<a href="/w?do=edit">Edit</a>]</span></h2><p>Tunnels.</p>
<div class="printfooter">Retrieved from "<a href="/wiki">here</a>"</div></main>"""


def build_pdf_reply(*lines, title=None, content_type="application/pdf"):
    return Reply(build_pdf(*lines, title=title), content_type=content_type)


PAGES = {
    "/button": build_html_reply(
        "FAQ", body="<h3><button>Is there a warranty?</button></h3><p>Yes.</p>"
    ),
    "/accordion": build_html_reply(
        "Help", body=f"<button aria-expanded=false>Any refunds?</button>{PROSE}"
    ),
    "/empty-main": build_html_reply("App", body="<p>Badgers dig setts.</p><main></main>"),
    "/loading-main": build_html_reply(
        "App 2", body="<p>Stoats hunt rabbits by day.</p><main>Loading</main>"
    ),
    "/alt": build_html_reply(
        "Photo", body="<p>Our stand.</p><img src=a.png alt='A heron fishing'>"
    ),
    "/described": build_html_reply(
        "Shop", head='<meta name="Description" content="Handmade baskets">'
    ),
    "/open-graph": build_html_reply(
        "Stall", head='<meta property="og:description" content="Wicker chairs">'
    ),
    "/xhtml": Reply(XHTML.format("Newts", "behind"), content_type="application/xhtml+xml"),
    "/xhtml-as-html": Reply(XHTML.format("Toads", "/")),
    "/download": build_pdf_reply("Moles", title="Burrows", content_type="application/octet-stream"),
    "/untyped-pdf": build_pdf_reply("Shrews", title="Small", content_type=""),
    "/untyped-png": Reply(PNG, content_type=""),
    "/png-as-html": Reply(PNG + b"2"),
    "/untyped-html": Reply("<title>T</title><p>Dormice</p>", content_type=""),
    "/leave.pdf": build_pdf_reply(*WRAPPED_LINES, title="Leave"),
    "/dos.txt": Reply(b"Narwhal N\x08NAME\r\n\x1a", content_type="text/plain"),
    "/noscript": build_html_reply(
        "Desk", body='<noscript><meta http-equiv=refresh content="0;url=/"></noscript>Beavers'
    ),
    "/list": build_html_reply(
        "Uses", body=f"{PROSE}<ul><li><p>It suits thermostats and <a href=/>cameras</a> too.</ul>"
    ),
    "/box": build_html_reply(
        "Guide", body=f"<div>{PROSE}<p class=sidebar>The graphics driver is often the culprit here."
    ),
    "/wiki": build_html_reply("Voles", body=WIKI),
}
PLACEHOLDER_TITLES = [
    None,
    "",
    "untitled",
    "Microsoft Word - draft3.docx",
    "report_v2.indd",
    "Slide 1",
]
PDFS_WITH_HEADINGS = {
    f"/headed{n}.pdf": build_pdf_reply(
        (f"Annual report {n}", 20), "Turnover rose this year.", title=title
    )
    for n, title in enumerate(PLACEHOLDER_TITLES)
}


@pytest.fixture(scope="module")
def search_site(tmp_path_factory):
    """Crawl the test site, and return a function from a query to its results by URL path."""
    with Server() as server:
        links = "<a href=plain.pdf>Price list</a> <a href=other.pdf>here</a>"
        server.routes = PAGES | PDFS_WITH_HEADINGS
        server.routes |= {
            "/": build_html_reply("Home", *server.routes, body=links),
            "/behind": build_html_reply("Frogs"),
        }
        server.routes |= {
            f"/{name}.pdf": build_pdf_reply(f"Tariff {name}") for name in ("plain", "other")
        }
        collection = Formicary(tmp_path_factory.mktemp("reading"))
        collection.crawl([server.url])
    return lambda query: {
        result.id.removeprefix(server.origin): result for result in collection.search(query).results
    }


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("warranty", "/button"),
        ("refunds", "/accordion"),
        ("setts", "/empty-main"),
        ("stoats", "/loading-main"),
        ("heron", "/alt"),
        ("baskets", "/described"),
        ("wicker", "/open-graph"),
        ("newts", "/xhtml"),
        ("frogs", "/behind"),
        ("toads", "/xhtml-as-html"),
        ("moles", "/download"),
        ("shrews", "/untyped-pdf"),
        ("dormice", "/untyped-html"),
        ('"parental leave"', "/leave.pdf"),
        ('"New York"', "/leave.pdf"),
        ("known", "/leave.pdf"),
        ("international", "/leave.pdf"),
        ("narwhal", "/dos.txt"),
        ("beavers", "/noscript"),
        ("thermostats", "/list"),
        ("culprit", "/box"),
        ("tunnels", "/wiki"),
    ],
)
def test_visible_text_is_searchable(search_site, query, path):
    assert list(search_site(query)) == [path]


@pytest.mark.parametrize("query", ["chunky", "edit", "retrieved", '"days call"', '"week sick"'])
def test_boilerplate_binary_data_and_cross_paragraph_phrases_do_not_match(search_site, query):
    assert not search_site(query)


def test_snippet_uses_description_or_alt_text_only_if_it_matches(search_site):
    snippets = [
        next(iter(search_site(query).values())).snippet for query in ("heron", "stand", "baskets")
    ]
    assert snippets == ["A heron fishing", "Our stand.", "Handmade baskets"]


def test_pdf_title_falls_back_to_heading_then_anchor_text_then_file_name(search_site):
    titles = sorted(result.title for result in search_site("turnover").values())
    assert titles == [f"Annual report {n}" for n in range(len(PLACEHOLDER_TITLES))]
    assert {result.title for result in search_site("tariff").values()} == {
        "Price list",
        "other.pdf",
    }


@pytest.mark.parametrize(
    ("text", "expected_snippet"),
    [
        ('<!-- wp:paragraph --><p class="lead">Otters eat crabs</p>', "Otters eat crabs"),
        ("<table><tr><td>Otters</td><td>eat crabs</td></tr></table>", "Otters eat crabs"),
        (
            'Otters <a href="x">eat</a> crabs &amp; eels<script>x()</script>',
            "Otters eat crabs & eels",
        ),
        ("Otters<br>use <b>List<String></b>", "Otters use List<String>"),
        ("Otters put a <div> in if a < b and c > d", "Otters put a <div> in if a < b and c > d"),
        ("<![CDATA[<p>Otters <![x y]> swim</p>]]>", "Otters <![x y]> swim"),
        ("Otters<br>if x<i then feed them", "Otters if x<i then feed them"),
        ("Otters <style> and <b>bold</b> <table> text", "Otters <style> and bold <table> text"),
        *(
            (mention, mention)
            for mention in (
                'Write `<script src="a.js">` in the head for otters',
                'Wrap otters in <nav class="x"> and go on',
                "Close each <script> with </script> for otters",
                "Otters use <br> in tables",
            )
        ),
        ("<html><nav>Menu</nav><p>Otters swim", "Otters swim"),
    ],
)
def test_record_markup_is_parsed_and_mentioned_tags_are_kept(indexed, text, expected_snippet):
    assert indexed(text).search("otters").results[0].snippet == expected_snippet


def test_full_html_page_in_a_record_provides_title_and_anchors(indexed):
    page = "<!doctype html><title>Otters</title><p>Intro.<h2 id=diet>Diet</h2><p>Crabs."
    (result,) = indexed({"html": page}).search("crabs").results
    assert (result.title, result.anchor) == ("Otters", "diet")


def test_a_phrase_spans_the_wrapped_lines_of_a_record_but_not_its_paragraphs(indexed):
    collection = indexed("\n".join(WRAPPED_LINES))
    assert [collection.search(query).total for query in ('"parental leave"', '"days call"')] == [
        1,
        0,
    ]


def test_highlighting_tags_in_snippets_do_not_affect_clusters_or_labels():
    topics = ["big cat of the rainforest"] * 6 + ["sports car with an engine"] * 6
    mark = '<span class="searchmatch">Jaguar</span>'
    marked = [{"snippet": f"{mark}, {topic} {n} <span cla"} for n, topic in enumerate(topics)]
    plain = [{"snippet": f"Jaguar, {topic} {n}"} for n, topic in enumerate(topics)]
    assert cluster(marked, "jaguar") == cluster(plain, "jaguar")


def test_a_long_run_of_spaces_in_a_menu_is_read():
    assert strip_markup(f"<p>Hi</p><nav>{' ' * 2000}<a href='/'>x</a></nav>").strip() == "Hi"
