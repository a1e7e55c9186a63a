import pytest
from msgspec.structs import replace

from indexer.extract.document import Source
from indexer.extract.registry import extract_document
from indexer.store.pages import PageStore
from indexer.store.site_pages import ExtractedResponse, StoredResponse
from indexer.store.sites import SiteRow
from indexer.structure.derive import update_structures

SITE = "https://example.org/"


@pytest.fixture
def derive(tmp_path):
    """Return a function that stores replies, keyed by path, as one site and derives its structure.

    The function returns the indexed form of each page, keyed by path.
    """

    def to_relative_url(url):
        return url.replace(SITE, "/")

    def derive_pages(replies):
        with PageStore(tmp_path / "pages.sqlite") as store:
            store.sites.put_site(SITE, SiteRow(False, None, None, False))
            for path, reply in replies.items():
                url, body = SITE + path[1:], reply.body.encode()
                document = extract_document(Source(body, reply.content_type, url))
                parsed = ExtractedResponse(
                    StoredResponse({}, body),
                    0,
                    document.to_page(url, url, SITE),
                    document.navigation,
                )
                store.get_site_pages(SITE).put_response(url, parsed)
            update_structures(store)
            return {
                to_relative_url(page.id): replace(
                    page,
                    placement=replace(
                        page.placement,
                        parent=to_relative_url(page.placement.parent),
                        original=to_relative_url(page.placement.original),
                        copies=tuple(map(to_relative_url, page.placement.copies)),
                    ),
                )
                for page in store.iter_pages(store.list_fingerprints())
            }

    return derive_pages
