"""Anchor text, PageRank, page kinds, near duplicates and boilerplate."""

import random

import numpy as np
import pytest

from tests.servers import Reply, build_html_reply

NAMES = [f"{a}{b}" for a in ("otter", "vole", "newt") for b in "abcde"]


def generate_text(seed, words=60):
    return " ".join(random.Random(seed).choices([f"w{n}" for n in range(2000)], k=words))


def make_articles(before="", after="", affected_names=NAMES):
    def make_body(name):
        content = f"<h1>{name}</h1><p>{generate_text(name)}</p>"
        return before + content + after if name in affected_names else content

    return {f"/{name}": build_html_reply(name, body=make_body(name)) for name in NAMES}


def test_link_texts_exclude_generic_anchors_and_self_links(derive):
    pages = {
        f"/{n}": build_html_reply(f"P{n}", body=f'<a href="{(n + 1) % 6}">Next</a>')
        for n in range(6)
    }
    pages["/a"] = build_html_reply(
        "A", body='<a href="0#x">FAQ</a> <a href="0">answers</a> <a href="0">here</a>'
    )
    pages["/b"] = build_html_reply("B", body='<a href="0">answers</a> <a href="b">itself</a>')
    derived = derive(pages)
    assert [derived[path].placement.link_texts for path in ("/0", "/b")] == [("answers", "FAQ"), ()]


def test_link_weight_equals_pagerank_within_quantization_error(derive):
    rng, size = random.Random(0), 30
    links = [{min(rng.sample(range(size), 3)) for _ in range(n % 4)} - {n} for n in range(size)]
    transitions = np.array(
        [[(t in out) / len(out) if out else 1 / size for t in range(size)] for out in links]
    )
    expected = np.linalg.solve(np.eye(size) - 0.85 * transitions.T, np.full(size, 0.15))
    pages = derive(
        {f"/{n}": build_html_reply(f"P{n}", *map(str, out)) for n, out in enumerate(links)}
    )
    weights = [pages[f"/{n}"].placement.link_weight for n in range(size)]
    assert np.abs(np.log2(weights / expected)).max() <= 0.27


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        ('<li><a href="{0}">{0}</a></li>', "listing"),
        ('<h2><a href="{0}">{0}</a></h2><p>{1}</p>', "listing"),
        ('<pre><a href="{0}">{0}</a>   2026-01-01 10:00   12K</pre>', "listing"),
        ('<p>{1} <a href="{0}">{0}</a></p>', "content"),
    ],
)
def test_a_page_of_mostly_links_is_a_listing(derive, entry, kind):
    body = "".join(entry.format(name, generate_text(name, 30)) for name in NAMES)
    assert (
        derive(make_articles() | {"/x": build_html_reply("X", body=body)})["/x"].placement.kind
        == kind
    )


def test_a_linked_file_with_the_same_text_is_a_source(derive):
    files = {"/x.py": f'"""{generate_text(1)}"""', "/data.txt": generate_text(2)}
    pages = {path: Reply(text, content_type="text/plain") for path, text in files.items()}
    derived = derive(
        pages | {"/example": build_html_reply("Example", *files, body=generate_text(1))}
    )
    assert [derived[path].placement.kind for path in files] == ["source", "content"]
    assert derived["/example"].placement.copies == ("/x.py",)


@pytest.mark.parametrize(
    "paths",
    [
        ["/latest/a", "/1.0/a", "/2.0/a", "/dev/a"],
        ["/v1.10/a", "/v1.9/a", "/v1/a"],
        ["/a", "/a?print=1", "/print/a", "/a/print"],
        ["/en/a", "/da/a"],
    ],
)
def test_near_duplicates_map_to_the_preferred_url(derive, paths):
    """The first of `paths` is the expected original."""

    def make_page(path):
        return Reply(f"<html lang=en><title>Setup</title><p>{generate_text(0)} {path}</p>")

    derived = derive({path: make_page(path) for path in paths})
    assert [derived[path].placement.original for path in paths] == ["", *paths[:1] * len(paths[1:])]
    assert sorted(derived[paths[0]].placement.copies) == sorted(paths[1:])


def test_sharing_only_a_title_or_a_text_does_not_make_a_duplicate(derive):
    pages = {
        f"/{part}/intro": build_html_reply("Introduction", body=generate_text(part))
        for part in "ab"
    }
    pages |= {
        f"/news/1.{n}/": build_html_reply(f"Release 1.{n}", body=generate_text("fix"))
        for n in (1, 2)
    }
    assert not any(page.placement.original for page in derive(pages).values())


MENU = '<a href="/">Home</a> <a href="/p">Products</a> <a href="/c">Contact</a>'


@pytest.mark.parametrize(
    "pages",
    [
        make_articles(before=f"<div>{MENU}</div>", affected_names=NAMES[::3]),
        make_articles(after="<div>Home | Products | Contact</div>", affected_names=NAMES[::3]),
        make_articles(after=f"<ul>{MENU.replace('<a', '<li><a')}</ul>", affected_names=NAMES[::3]),
        make_articles(before="<div>Contact us for cookies.</div>"),
        make_articles(after="<img alt='Contact' src=phone.png>"),
        make_articles(before="<meta name=description content='Contact the best shop'>"),
    ],
)
def test_boilerplate_is_removed(derive, pages):
    for path, page in derive(pages).items():
        assert "Contact" not in f"{page.text} {page.description} {page.side_texts}"
        assert page.text == f"{path[1:]}\n{generate_text(path[1:])}"


SHARED = f"<p>Contact {generate_text('shared', 200)}</p>"


@pytest.mark.parametrize(
    "pages",
    [
        {
            f"/{n}.0/": build_html_reply(f"Manual {n}", body=f"{SHARED}<p>Version {n}</p>")
            for n in range(6)
        },
        {f"/{name}": build_html_reply(name, body=f"<p>{name}</p>{SHARED}") for name in NAMES},
        make_articles(before="<main>", after="<pre>Contact | Insert | Delete</pre></main>"),
        make_articles(before="<main>", after="<p>Contact a vet first.</p></main>"),
        {
            f"/{n}": build_html_reply(n, body=f"<p>{generate_text(n)}<p>Contact a vet first.<p>{n}")
            for n in NAMES
        },
    ],
)
def test_repeated_main_content_is_not_boilerplate(derive, pages):
    assert all("Contact" in page.text for page in derive(pages).values())


def test_a_frequent_tag_is_not_a_menu(derive):
    pages = derive(
        make_articles(after='<p><a href="/t">mammals</a></p>', affected_names=NAMES[::3])
    )
    assert sum("mammals" in page.text for page in pages.values()) == len(NAMES[::3])


def test_a_directory_prefixed_with_the_language_code_is_not_a_translation(derive):
    pages = derive(
        {f"/it-{name}/": Reply(f'<html lang="it"><p>{name}') for name in ("jobs", "news")}
    )
    assert [page.placement.family for page in pages.values()] == ["", ""]
