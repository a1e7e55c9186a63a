"""Generators of small sites and records, whose words are drawn from known subjects."""

import random

from indexer.store.records import Record
from tests.servers import Reply, Server, build_html_reply

SUBJECTS = {
    "birds": "feather beak wing nest egg migration flock perch plumage talon chick song",
    "boats": "sail mast harbour keel rudder anchor deck regatta hull rigging tide mooring",
    "bread": "flour yeast oven crust dough knead loaf rye starter crumb bakery grain",
    "clocks": "pendulum spring dial escapement chime gear winding hour weight bezel case tick",
}


def generate_prose(subject, seed, words=40):
    """Return a sentence of `words` random words about `subject`, determined by `seed`."""
    rng = random.Random(f"{subject} {seed}")
    return ", ".join(rng.choices(SUBJECTS[subject].split(), k=words)) + "."


def make_article(title, text, up="", head=""):
    """Return an HTML page. `up` is the URL of its parent, if it has one."""
    head += f'<link rel="up" href="{up}">' if up else ""
    return build_html_reply(title, body=f"<main><h1>{title}</h1><p>{text}</p></main>", head=head)


def make_listing(title, entries, up=""):
    """Return an HTML page of links. `entries` maps each URL to its anchor text."""
    items = "".join(f'<li><a href="{path}">{text}</a></li>' for path, text in entries.items())
    return make_article(title, f"<ul>{items}</ul>", up)


def crawl_routes(collection, routes):
    """Serve `routes` with a sitemap of them all, crawl them, and return the site's origin."""
    with Server() as server:
        sitemap = "".join(f"<url><loc>{server.origin}{path}</loc></url>" for path in routes)
        server.routes = {"/": build_html_reply("Home")} | routes
        server.routes["/sitemap.xml"] = Reply(f"<urlset>{sitemap}</urlset>")
        collection.crawl([server.url])
        return server.origin


def make_records(count_per_subject, subjects=SUBJECTS, common_text=""):
    """Return records whose ids, such as "birds-7", name their subjects.

    `common_text` is appended to the text of each.
    """
    return [
        {
            "id": f"{subject}-{n}",
            "title": generate_prose(subject, -n, 3),
            "text": f"{generate_prose(subject, n)} {common_text}",
        }
        for n in range(count_per_subject)
        for subject in subjects
    ]


def put_pages(store, pages):
    with store.open_transaction():
        for page in pages:
            store.records.put_record(Record(page, source="", key=page.id))


def get_record_subject(page_id):
    return page_id.partition("-")[0]
