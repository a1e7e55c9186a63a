from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from formicary import Formicary, FormicaryError
from formicary.config import load_config
from tests.servers import Server, build_html_reply


def load_config_text(directory, text):
    (directory / "config.yaml").write_text(text)
    return load_config(directory / "config.yaml")


def test_the_shipped_config_holds_the_defaults(tmp_path):
    shipped = (Path(__file__).parents[2] / "config.yaml").read_text()
    assert load_config_text(tmp_path, shipped) == load_config_text(tmp_path, "")


def test_paths_are_relative_to_the_file(tmp_path):
    assert load_config_text(tmp_path, "data_dir: kept").data_dir == str(tmp_path / "kept")


def test_a_key_with_no_value_gets_its_default(tmp_path):
    text = "sites:\n- url: example.org\n  name:\n  exclude:\nsemantic:\n  model:"
    assert load_config_text(tmp_path, text) == load_config_text(tmp_path, "sites: [example.org]")


def test_a_site_can_be_a_bare_url(tmp_path):
    assert load_config_text(tmp_path, "sites: [example.org]").sites[0].url == "https://example.org/"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sites: []", "Did you mean `sites`"),
        ("a: b\n\tc", "line 2"),
        ("index: {weighting: magic}", "'magic' in `index.weighting`"),
        ("sites: [{url: example.org, delay: -1}]", r"sites\[0\].delay"),
        ("sites: []\nsites: []", "line 2: `sites` is given twice"),
        ("sites:\n\t- url: example.org", "Line 2 has a tab"),
        ("data_dir:\xa0data\nsites: []", "Line 1 has a no-break space"),
        ("index:\n\xa0\xa0engine: whoosh", "Line 2 has a no-break space"),
        ("[" * 5000, "config.yaml"),
    ],
)
def test_an_error_message_gives_the_cause_and_location(tmp_path, text, message):
    with pytest.raises(FormicaryError, match=message):
        load_config_text(tmp_path, text)


PIECES = "sites: |url: |delay: |index: |data_dir: |\n|  |- |[|]|{|}|x|1|~|&a |*a|!!int |? |<<: |\0"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=12))
def test_any_text_is_loaded_or_raises_a_one_line_error(tmp_path_factory, pieces):
    try:
        assert Path(
            load_config_text(tmp_path_factory.getbasetemp(), "".join(pieces)).data_dir
        ).is_absolute()
    except FormicaryError as error:
        assert "config.yaml" in str(error) and "\n" not in str(error)


def test_crawling_without_the_config_does_not_remove_its_sites(tmp_path):
    with Server() as server:
        server.routes["/"] = build_html_reply("Otters")
        load_config_text(tmp_path, f"sites: ['{server.url}']")
        Formicary.from_config(tmp_path / "config.yaml").crawl()
        with pytest.raises(FormicaryError, match="config file"):
            Formicary(tmp_path / "data").crawl()
    assert Formicary(tmp_path / "data").search("otters").total == 1


def test_a_path_under_an_unknown_users_home_is_not_expanded(tmp_path):
    (tmp_path / "config.yaml").write_text("sites: [~nobody9/share]")
    assert load_config(tmp_path / "config.yaml").sites[0].path == f"{tmp_path}/~nobody9/share"
