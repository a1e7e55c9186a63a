"""Pages that share one <title> are named by their own headings."""

import pytest

from tests.servers import build_html_reply

NAMES = ["Otters", "Voles", "Newts"]


@pytest.mark.parametrize(
    "template",
    [
        "<h1>{}</h1><p>Text",
        "<h1>Acme</h1><h1>{}<a href='#top'>¶</a></h1><h2>Diet</h2>",
        "<h1>Acme</h1><h2>Menu</h2><h2>{}</h2>",
        "<header><h1>{}</h1></header><main><h2>Diet</h2><p>They eat what they find.</main>",
    ],
)
def test_a_title_that_all_pages_share_is_replaced_by_the_heading(derive, template):
    pages = {f"/{name}": build_html_reply("Acme", body=template.format(name)) for name in NAMES}
    derived = derive(pages | {"/": build_html_reply("Acme", body="<p>Welcome")})
    assert [derived[path].title for path in pages] == NAMES
    assert [derived[path].placement.short_title for path in pages] == NAMES
    assert (derived["/"].title, derived["/Voles"].placement.site_name) == ("Acme", "Acme")


def test_only_a_title_that_different_pages_share_is_replaced(derive):
    pages = {f"/{name}": build_html_reply("Catalogue", body=f"<h1>{name}</h1>") for name in NAMES}
    pages |= {
        f"/v{n}/log": build_html_reply("Changes", body=f"<h1>Log</h1><h2>{n}.0</h2>")
        for n in range(3)
    }
    pages |= {
        f"/{part}/api": build_html_reply("Functions", body=f"<h1>{part}</h1>") for part in "ab"
    }
    pages["/about"] = build_html_reply("About us", body="<h1>Hello</h1>")
    derived = derive(pages)
    expected = [*NAMES, *["Changes"] * 3, *["Functions"] * 2, "About us"]
    assert [derived[path].title for path in pages] == expected
