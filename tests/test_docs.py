"""The manual covers what there is, and its examples and links work."""

import re
from pathlib import Path

import msgspec
import pytest

import formicary
from clustering.algorithms.parameters import get_declared_parameters
from clustering.algorithms.registry import ALGORITHMS
from crawler.settings import Site
from formicary.cli.commands import commands
from formicary.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = {page.stem: page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def find_undocumented(names, page):
    return [name for name in names if not re.search(rf"[`.]{name}\b", PAGES[page].read_text())]


def find_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


def list_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_setting_command_and_export_is_documented():
    keys = [
        f"{name}.{key}" if isinstance(value, msgspec.Struct) else name
        for name, value in msgspec.structs.asdict(Config()).items()
        for key in getattr(value, "__struct_fields__", [None])
    ]
    assert not find_undocumented(keys, "configuration")
    assert not find_undocumented(Site.__struct_fields__, "configuration")
    assert not find_undocumented(commands.commands, "getting-started")
    assert not find_undocumented(
        [*formicary.__all__, *(n for n in vars(formicary.Formicary) if n[0] != "_")], "python-api"
    )


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_parameter_is_documented_with_its_default_and_range(name):
    rows = {
        line.split("`")[1]: line
        for line in PAGES["clustering"].read_text().splitlines()
        if line.startswith("| `")
    }
    for parameter in get_declared_parameters(ALGORITHMS[name].parameters):
        _, _, _, defaults, limits, *_ = rows[parameter.name].split("|")
        assert f"{parameter.default:g}" in re.findall(r"[\d.]+", defaults)
        assert limits.strip() == f"{parameter.least:g} to {parameter.most:g}"


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in find_code_blocks(page, "python"):
        exec(example, {})
    for example in find_code_blocks(page, "yaml"):
        (tmp_path / "example.yaml").write_text(example)
        load_config(tmp_path / "example.yaml")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", PAGES[page].read_text()):
        path = PAGES[page].parent / (target or PAGES[page].name)
        assert path.exists(), target
        assert not anchor or anchor in list_anchors(path), f"{target}#{anchor}"
