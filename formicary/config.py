"""Reads config.yaml into the settings that each package declares."""

import difflib
import os
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from crawler import scrapy_settings
from crawler.settings import PATH_PREFIX_PATTERN, LoginForm, Site
from indexer.settings import BuildOptions, ExternalIndexFields, IndexSettings, SemanticSettings
from indexer.util.errors import FormicaryError
from search.settings import SearchSettings
from webui.settings import WebSettings

DEFAULT_FILE = Path("config.yaml")
MAX_BYTES = 1_000_000
# A tab or a no-break space in a line's indentation, or after its key.
_INVALID_SPACE = re.compile(rb"[ -]*(?:\w+:)?(\t|\xc2\xa0)")


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of config.yaml. Identical duplicates in `sites` are dropped."""

    data_dir: Annotated[str, Meta(description="Where pages and the index are kept")] = "data"
    sites: Annotated[list[Site], Meta(description="The sites to crawl")] = []
    index: IndexSettings = IndexSettings()
    search: SearchSettings = SearchSettings()
    web: WebSettings = WebSettings()
    semantic: SemanticSettings = SemanticSettings()
    scrapy: Annotated[dict[str, Any], Meta(description="Scrapy's own settings")] = {}

    def __post_init__(self) -> None:
        scrapy_settings.validate_scrapy_settings(self.scrapy)
        sites_by_key: dict[str, Site] = {}
        for site in self.sites:
            first = sites_by_key.setdefault(site.key, site)
            if msgspec.structs.replace(site, url=first.url) != first:
                raise ValueError(f"{site.url} is in `sites` twice, with different settings")
        self.sites[:] = sites_by_key.values()
        names = Counter(site.name.casefold() for site in self.sites if site.name)
        if duplicate_names := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"Two sites have the name {duplicate_names[0]!r}")
        if self.semantic.enabled and self.index.engine != "whoosh":
            raise ValueError("Semantic mode works only with the whoosh engine")

    @property
    def build_options(self) -> BuildOptions:
        """The settings that determine how the index is built."""
        return BuildOptions(self.index.weighting, self.semantic.active_model)


def load_config(file: Path) -> Config:
    """Return the validated config in `file`, with paths made absolute from the file's directory.

    Raise FormicaryError, with a one-line message, if the file is unreadable or invalid.
    """
    config = _parse_file(file)
    data_dir = file.absolute().parent / Path(config.data_dir).expanduser()
    semantic = config.semantic
    model_directory = file.absolute().parent / Path(semantic.model).expanduser()
    if semantic.model.startswith((".", "~", "/")) or model_directory.is_dir():
        semantic = msgspec.structs.replace(semantic, model=str(model_directory))
    return msgspec.structs.replace(config, data_dir=str(data_dir), semantic=semantic)


def _parse_file(file: Path) -> Config:
    """Parse and validate the YAML in `file`, converting every failure to a FormicaryError."""
    import yaml  # not needed without a file

    def retag_booleans_as_strings(node: yaml.Node, depth: int = 2) -> None:
        """Keep words such as `no` and `off` as strings, in lists nested up to `depth` deep."""
        if node.tag == "tag:yaml.org,2002:bool":
            node.tag = "tag:yaml.org,2002:str"
        for child in node.value if depth and isinstance(node, yaml.SequenceNode) else ():
            retag_booleans_as_strings(child, depth - 1)

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            # PyYAML keeps the last duplicate key, so a second `sites` would silently drop sites.
            seen = set()
            for key, value in node.value:
                if (name := str(key.value)) in seen:
                    description = f"`{name}` is given twice"
                    raise yaml.MarkedYAMLError(problem=description, problem_mark=key.start_mark)
                seen.add(name)
                if name == "synonyms":
                    retag_booleans_as_strings(value)
            return super().construct_mapping(node, deep)

    try:
        if file.stat().st_size > MAX_BYTES:
            raise FormicaryError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = file.read_bytes()
        return msgspec.convert(
            _normalize_config(yaml.load(content, Loader), file.absolute().parent),
            Config,
            strict=False,
        )
    except OSError as error:
        raise FormicaryError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FormicaryError(
            f"{file}{line}: {error.problem}.{_describe_invalid_space(content)}"
        ) from None
    except msgspec.ValidationError as error:
        raise FormicaryError(
            f"{file}: {_format_validation_error(str(error))}{_describe_invalid_space(content)}"
        ) from None
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        raise FormicaryError(f"{file} is not YAML: {' '.join(str(error).split())}.") from None


def _describe_invalid_space(content: bytes) -> str:
    """Return a sentence about the first line of `content` with whitespace that YAML rejects."""
    for line_number, line in enumerate(content.splitlines(), 1):
        if line.strip() and (match := _INVALID_SPACE.match(line)):
            character = "a tab" if match[1] == b"\t" else "a no-break space"
            return f" Line {line_number} has {character} where YAML needs an ordinary space."
    return ""


def _drop_empty_keys(section: Any) -> Any:
    """Return `section` without the keys that have no value, so that they get their defaults."""
    if not isinstance(section, dict):
        return section
    return {key: value for key, value in section.items() if value is not None}


def _normalize_config(raw: Any, config_directory: Path) -> Any:
    """Expand the shorthands in the parsed YAML `raw`, such as empty keys and bare site URLs."""
    if not isinstance(raw, dict):
        return raw or {}
    # None is a meaningful value in Scrapy's settings.
    normalized = {
        key: value if key == "scrapy" else _drop_empty_keys(value)
        for key, value in _drop_empty_keys(raw).items()
    }
    if isinstance(sites := normalized.get("sites"), list):
        normalized["sites"] = [
            _normalize_site(_drop_empty_keys(site), config_directory) for site in sites
        ]
    if isinstance(search := normalized.get("search"), dict):
        normalized["search"] = _normalize_search(search)
    return normalized


def _normalize_site(site: Any, config_directory: Path) -> Any:
    """Expand a bare URL or path to a mapping, and resolve `path` against `config_directory`."""
    if isinstance(site, str):
        site = {"path" if PATH_PREFIX_PATTERN.match(site) else "url": site}
    if isinstance(site, dict) and isinstance(site.get("path"), str):
        path = os.path.expanduser(site["path"])  # noqa: PTH111 - pathlib raises for an unknown user
        return site | {"path": str(config_directory / path)}
    return site


def _normalize_search(search: dict[str, Any]) -> dict[str, Any]:
    """Convert the values of `pins` and `synonyms` in the `search` section to lists of strings.

    A single value, comma-separated synonyms, and numbers are accepted.
    """

    def to_string_list(value: Any, separator: str | None = None) -> Any:
        if isinstance(value, str):
            return (
                list(filter(None, map(str.strip, value.split(separator)))) if separator else [value]
            )
        return (
            [str(item) if type(item) in (int, float) else item for item in value]
            if isinstance(value, list)
            else value
        )

    if isinstance(pins := search.get("pins"), dict):
        search["pins"] = {str(words): to_string_list(pages) for words, pages in pins.items()}
    if isinstance(synonyms := search.get("synonyms"), list):
        search["synonyms"] = [to_string_list(group, ",") for group in synonyms]
    return search


def _format_validation_error(message: str) -> str:
    """Reword msgspec's error `message`, and suggest the closest match for an unknown key."""
    description, _, location = message.partition(" - at `$.")
    location = f" in `{location}" if location else ""
    unknown_key_match = re.fullmatch(
        r"Object contains unknown field `(.*)`", description, re.DOTALL
    )
    if not unknown_key_match:
        return f"{description}{location}."
    known_keys = [
        field
        for section in (
            Config,
            Site,
            LoginForm,
            IndexSettings,
            ExternalIndexFields,
            SearchSettings,
            WebSettings,
            SemanticSettings,
        )
        for field in section.__struct_fields__
        if field != unknown_key_match[1]
    ]
    close_matches = difflib.get_close_matches(unknown_key_match[1].lower(), known_keys, 1)
    return f"unknown key `{unknown_key_match[1]}`{location}." + (
        f" Did you mean `{close_matches[0]}`?" if close_matches else ""
    )
