"""`reindex` parses the stored responses again while the site is down."""

import pytest

from crawler.settings import Site
from formicary import Formicary, FormicaryError
from formicary.config import Config
from tests.servers import Reply, Server, build_html_reply


@pytest.fixture
def open_collection(tmp_path):
    """Return a function that opens an already crawled collection with the given site settings."""

    def open_with_settings(**settings):
        return Formicary(tmp_path, Config(sites=[Site(server.url, **settings)]))

    with Server() as server:
        server.routes = {
            "/": build_html_reply("Home", "a", "b", "untitled"),
            "/a": build_html_reply("Same", body="<p>otters</p><i>advert one</i>"),
            "/b": build_html_reply("Same", body="<p>otters</p><i>advert two</i>"),
            "/untitled": Reply("<i>only an advert</i>"),
        }
        open_with_settings().crawl()
    return open_with_settings


def reindex_and_count_matches(collection):
    collection.reindex()
    return [collection.search(query).total for query in ("otters", "advert")]


def test_new_selectors_apply_and_can_be_reverted(open_collection):
    assert reindex_and_count_matches(open_collection(drop="i")) == [1, 0]
    assert reindex_and_count_matches(open_collection(keep="i")) == [0, 3]
    assert reindex_and_count_matches(open_collection()) == [2, 3]


def test_reindex_without_the_config_keeps_the_effect_of_selectors(open_collection, tmp_path):
    assert (
        reindex_and_count_matches(open_collection(drop="i"))
        == reindex_and_count_matches(Formicary(tmp_path))
        == [1, 0]
    )


def test_a_crawl_undoes_what_reindex_applied_once_the_selector_is_gone(tmp_path):
    with Server() as server:
        server.routes["/"] = build_html_reply("Home", body="<p>intro</p><i>otter</i>")
        default_config, drop_config = (
            Config(sites=[Site(server.url, drop=drop)]) for drop in ("", "i")
        )
        Formicary(tmp_path, default_config).crawl()
        Formicary(tmp_path, drop_config).reindex()
        Formicary(tmp_path, default_config).crawl()
    assert Formicary(tmp_path).search("otter").total == 1


def test_a_bad_selector_changes_nothing(open_collection):
    with pytest.raises(FormicaryError, match="not a CSS selector"):
        open_collection(keep="p[").reindex()
    assert open_collection().search("advert").total == 3
