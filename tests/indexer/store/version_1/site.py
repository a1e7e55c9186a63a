"""The site that the first release crawled into this directory, served on PORT.

It was crawled once. Then /diet changed, and a second crawl was stopped before it finished. A record
was added, and an access log was analyzed.
"""

from tests.servers import build_html_reply

PORT = 45678
NAMES = ["diet", "dens", "pups", "rivers", "fur"]


def build_routes():
    def make_page(name):
        body = f"<h2 id='{name}'>Otter {name}</h2><p>All that is known about their {name}.</p>"
        head = f'<link rel="up" href="/"><meta name="description" content="Précis of {name}">'
        return build_html_reply(name.title(), body=f"{body}<div>We use cookies.</div>", head=head)

    pages = {f"/{name}": make_page(name) for name in NAMES}
    return pages | {
        "/": build_html_reply("Otters", *NAMES, "dens?copy", "gone"),
        "/dens?copy": make_page("dens"),
    }
