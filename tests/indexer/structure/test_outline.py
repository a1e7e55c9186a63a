import json

import pytest

from tests.servers import build_html_reply

GUIDE, SETUP = '<a href="/g">Guide</a>', '<a href="/s">Setup</a>'
BREADCRUMB_ITEMS = [
    {"position": 2, "name": "Setup", "item": "/s"},
    {"position": 1, "item": {"@id": "https://example.org/g", "name": "Guide"}},
    {"position": 3, "name": "Linux"},
]
JSON_LD = json.dumps({"@graph": [{"@type": "BreadcrumbList", "itemListElement": BREADCRUMB_ITEMS}]})


def make_site(markup="", home=""):
    return {
        "/": build_html_reply("Acme", body=home),
        "/g": build_html_reply("Guide | Acme"),
        "/s": build_html_reply("Setup | Acme", head='<link rel="up" href="g">'),
        "/l": build_html_reply("Linux | Acme", body=f"{markup}<p>Use the package.</p>"),
    }


@pytest.mark.parametrize(
    "markup",
    [
        '<link rel="up" href="/s">',
        '<nav><a accesskey="U" href="s">Up</a></nav>',
        f'<script type="application/ld+json">{JSON_LD}</script>',
        f'<nav aria-label="Breadcrumb"><ol><li>{GUIDE}<li>{SETUP}<li>This page</ol></nav>',
        f"<ul id=my-breadcrumbs><li>{GUIDE} »<li>{SETUP} »<li>Linux<li><a href=/>Edit</a></ul>",
        f'<span class="subpages">&lt; {GUIDE} | {SETUP}</span>',
        f'<div><a href="https://other.org/">Group</a> &gt; {GUIDE} &gt; {SETUP}</div>',
        f'<nav><ul><li>{GUIDE}<ul><li>{SETUP}<ul><li><a href="l">Linux</a></ul></ul></ul></nav>',
    ],
)
def test_ancestors_are_read_from_the_page_markup(derive, markup):
    placement = derive(make_site(markup))["/l"].placement
    assert (placement.breadcrumbs, placement.parent) == (("Guide", "Setup"), "/s")


def test_a_menu_section_without_a_page_is_a_breadcrumb(derive):
    menu = '<ul><li><label>Systems</label><nav><ul><li><a href="./l">Linux</a></ul></nav></ul>'
    placement = derive(make_site(menu))["/l"].placement
    assert (placement.breadcrumbs, placement.parent) == (("Systems",), "")


@pytest.mark.parametrize(
    "contents",
    [
        f'<ul><li>{SETUP}<ul><li>1.1 <a href="l">Linux</a></ul></ul>',
        f'<dl><dt>{SETUP}<dd><dl><dt><a href="l">Linux</a></dl></dl>',
    ],
)
def test_a_table_of_contents_sets_the_parent(derive, contents):
    assert derive(make_site(home=contents))["/l"].placement.breadcrumbs == ("Guide", "Setup")


def test_a_directory_page_is_the_parent_of_the_pages_below_it(derive):
    paths = ["/", "/a/", "/a/b.html", "/a/b/c/d.html", "/e/f.html"]
    pages = derive({path: build_html_reply(f"Page {path}") for path in paths})
    assert [pages[path].placement.parent for path in paths] == ["", "", "/a/", "/a/b.html", ""]


@pytest.mark.parametrize(
    ("markup", "home"),
    [
        ("", f'{GUIDE} {SETUP} <a href="l">Linux</a>'),
        (f"<p>{GUIDE} / {SETUP}</p>", ""),
        (f"<p>{GUIDE} &gt; 0 means that {SETUP} failed</p>", ""),
        (f"<p>Open the menu {GUIDE} &gt; {SETUP}</p>", ""),
        ('<ul><li><span>Language</span><ul><li><a href="l">English</a></ul></ul>', ""),
        ("", '<ul><li><a href="s">packages</a><ul><li><a href="l">apt</a></ul></ul>'),
        ("", f'<ul><li>{SETUP}<ul><li>Fixed a crash on <a href="l">Linux</a></ul></ul>'),
        ('<script type="application/ld+json">{"@type": "BreadcrumbList", </script>', ""),
        ('<ul><li><p>Colours</p><ul><li>as on <a href="l">Linux</a> today</ul></ul>', ""),
        ('<link rel="up" href="https://other.org/s">', ""),
    ],
)
def test_ambiguous_markup_gives_no_breadcrumbs(derive, markup, home):
    assert derive(make_site(markup, home))["/l"].placement.breadcrumbs == ()


def test_a_cycle_of_up_links_gives_no_breadcrumbs(derive):
    pages = derive(
        {f"/{a}": build_html_reply(a, head=f'<link rel="up" href="{b}">') for a, b in ("xy", "yx")}
    )
    assert [page.placement.breadcrumbs for page in pages.values()] == [(), ()]
