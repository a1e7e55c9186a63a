"""`PageState`: the URL arguments of the search and compare pages, and the links built from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any
from urllib.parse import urlencode

import msgspec
from flask import g, request, url_for

from clustering.algorithms.parameters import Parameter, get_declared_parameters
from clustering.algorithms.registry import ALGORITHMS, Method
from search.backends.base import SearchBackend
from search.clusters.comparison import RunConfig
from search.clusters.hierarchy import MAX_RESULTS
from search.request import DEFAULT_LIMIT, Request
from search.settings import SearchSettings
from webui.arguments import resolve_language

SIDE_NAMES = "abcd"
FILTER_NAMES = ("topic", "site", "lang", "filetype")
_STRING_ARGUMENTS = ("q", "language", *FILTER_NAMES, "cluster", "within")
_BOOLEAN_ARGUMENTS = ("syntax", "correct")
_INTEGER_ARGUMENTS = {
    "limit": Parameter("limit", "The number of results", DEFAULT_LIMIT, 1, MAX_RESULTS, True),
    "page": Parameter("page", "The page", 1, 1, 1_000_000, True),
    "pair": Parameter("pair", "The pair", 0, 0, 5, True),
}
_BASELINE_ALGORITHMS = ("rfc-mde", "hybrid")  # side B defaults to the first that side A is not


@dataclass(frozen=True)
class InvalidArgument:
    """The rejected value of a URL argument, and the reason for rejecting it."""

    raw_value: str
    message: str


@dataclass(frozen=True)
class PageState:
    """The parsed URL arguments that determine what the search and compare pages show.

    `sides` holds the clustering configurations to compare, A to D. Searches use the first.
    `pair` is the index of the pair of sides that the compare page shows in detail.
    `errors` holds the rejected arguments by name.
    """

    settings: SearchSettings
    sides: tuple[RunConfig, ...]
    q: str = ""
    language: str = ""
    syntax: bool = True
    correct: bool = True
    topic: str = ""
    site: str = ""
    lang: str = ""
    filetype: str = ""
    limit: int = DEFAULT_LIMIT
    cluster: str = ""
    within: str = ""
    page: int = 1
    pair: int = 0
    errors: Mapping[str, InvalidArgument] = field(default_factory=dict)

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, str], settings: SearchSettings) -> PageState:
        """Parse URL `arguments`. An invalid value is recorded in `errors`, and its default used."""
        parser = _ArgumentParser(arguments, settings)
        values: dict[str, Any] = {name: arguments.get(name, "") for name in _STRING_ARGUMENTS}
        values |= {name: parser.parse_boolean(name) for name in _BOOLEAN_ARGUMENTS}
        values |= {
            name: int(parser.parse_number(name, parameter))
            for name, parameter in _INTEGER_ARGUMENTS.items()
        }
        return cls(settings, parser.parse_sides(), errors=parser.errors, **values)

    def to_request(self) -> Request:
        """Return the search request for this state's query, filters and first side."""
        names = (*_STRING_ARGUMENTS, *_BOOLEAN_ARGUMENTS, "limit")
        values = {name: getattr(self, name) for name in names}
        values["language"] = resolve_language(self.language)
        return Request(**values, meaning=self.sides[0].meaning)

    def build_url(self, endpoint: str = "search.show_page", **changes: Any) -> str:
        """Return the URL of `endpoint` with the arguments that `build_arguments` returns."""
        arguments = self.build_arguments(endpoint, **changes)
        return url_for(endpoint) + (f"?{urlencode(arguments)}" if arguments else "")

    def build_arguments(self, endpoint: str = "search.show_page", **changes: Any) -> dict[str, str]:
        """Return the URL arguments of this state for `endpoint`, with `changes` to its fields.

        Default values are omitted, to keep URLs short. Any change resets `page` to 1 unless it sets
        `page`, and a change that affects the results also resets `cluster` and `within`.
        """
        if changes and "page" not in changes:
            changes["page"] = 1
        if changes.keys() - {"page", "cluster", "within", "pair"}:
            changes = {"cluster": "", "within": ""} | changes
        state = replace(self, **changes)
        arguments = {}
        for name in (*_STRING_ARGUMENTS, *_BOOLEAN_ARGUMENTS, *_INTEGER_ARGUMENTS):
            if (value := getattr(state, name)) != getattr(PageState, name):
                arguments[name] = str(value).lower() if isinstance(value, bool) else str(value)
        for index, side in enumerate(state.sides):
            names = _get_argument_names(SIDE_NAMES[index], is_comparison="compare" in endpoint)
            if side.method.name != _get_default_algorithm(index, state.sides, self.settings):
                arguments[names.algorithm] = side.method.name
            if not side.meaning:
                arguments[names.semantic_flag] = "false"
            for name, value in self.get_overrides(side).items():
                arguments[names.parameter_prefix + name] = f"{value:g}"
        return arguments

    def get_overrides(self, side: RunConfig) -> dict[str, float]:
        """Return the algorithm parameters of `side` that differ from the configured values."""
        defaults = self.settings.build_method(side.method.name).values
        return {
            name: value for name, value in side.method.values.items() if value != defaults[name]
        }

    def replace_side(self, index: int, side: RunConfig | None) -> tuple[RunConfig, ...]:
        """Return `sides` with the one at `index` replaced by `side`, or removed if that is None."""
        return (*self.sides[:index], *filter(None, [side]), *self.sides[index + 1 :])

    def swap_with_first_side(self, index: int) -> tuple[RunConfig, ...]:
        """Return `sides` with the one at `index` and the first one swapped."""
        sides = list(self.sides)
        sides[0], sides[index] = sides[index], sides[0]
        return tuple(sides)

    def reset_side(self, index: int) -> tuple[RunConfig, ...]:
        """Return `sides` with the one at `index` reset to its algorithm's configured parameters."""
        return self.replace_side(
            index, RunConfig(self.settings.build_method(self.sides[index].method.name))
        )

    @cached_property
    def default_side(self) -> RunConfig:
        """The configured algorithm with its configured parameters."""
        return RunConfig(self.settings.build_method())


class _SideArgumentNames(msgspec.Struct):
    """The names of the URL arguments that configure one side."""

    algorithm: str
    parameter_prefix: str
    semantic_flag: str


def _get_argument_names(side_name: str, is_comparison: bool) -> _SideArgumentNames:
    """Return a side's argument names. Outside a comparison, side A uses those of /api/search."""
    if side_name == SIDE_NAMES[0] and not is_comparison:
        return _SideArgumentNames("algorithm", "p.", "meaning")
    return _SideArgumentNames(side_name, f"{side_name}.", f"{side_name}.meaning")


def _get_default_algorithm(index: int, sides: Sequence[RunConfig], settings: SearchSettings) -> str:
    """Return the default algorithm of the side at `index`, or "" for the optional sides C and D."""
    if index == 1:
        return next(name for name in _BASELINE_ALGORITHMS if name != sides[0].method.name)
    return "" if index else settings.algorithm


class _ArgumentParser:
    """Parses URL arguments, and collects the invalid ones in `errors` instead of raising."""

    def __init__(self, arguments: Mapping[str, str], settings: SearchSettings) -> None:
        self._arguments = {name: value for name, value in arguments.items() if value.strip()}
        self._settings = settings
        self.errors: dict[str, InvalidArgument] = {}

    def parse_boolean(self, name: str) -> bool:
        """Return True unless the argument `name` is "false" or "0"."""
        return self._arguments.get(name, "").lower() not in ("false", "0")

    def parse_number(self, name: str, parameter: Parameter) -> float:
        """Return the argument `name`, or the default of `parameter` if it is absent or invalid."""
        try:
            return parameter.parse_value(self._arguments.get(name, parameter.default))
        except ValueError as error:
            self._reject_argument(name, f"{parameter.description} {error}")
            return parameter.default

    def parse_sides(self) -> tuple[RunConfig, ...]:
        """Return the configurations of sides A and B, and of C and D if they name an algorithm."""
        sides: list[RunConfig] = []
        for index, side_name in enumerate(SIDE_NAMES):
            is_comparison = any(name.partition(".")[0] == side_name for name in self._arguments)
            names = _get_argument_names(side_name, is_comparison)
            default_algorithm = _get_default_algorithm(index, sides, self._settings)
            algorithm = self._arguments.get(names.algorithm, default_algorithm)
            if algorithm not in (*ALGORITHMS, ""):
                self._reject_argument(names.algorithm, f"There is no algorithm named “{algorithm}”")
                algorithm = default_algorithm
            if algorithm:
                method = self._parse_parameters(algorithm, names.parameter_prefix)
                sides.append(RunConfig(method, self.parse_boolean(names.semantic_flag)))
        return tuple(sides)

    def _parse_parameters(self, algorithm: str, prefix: str) -> Method:
        """Return `algorithm` configured with the valid arguments that start with `prefix`."""
        default_method = self._settings.build_method(algorithm)
        # A form submits the fields of the algorithm that it displayed, which `of` names, even if
        # another algorithm has been selected since.
        if self._arguments.get(f"{prefix}of", algorithm) != algorithm:
            return default_method
        overrides = {}
        for parameter in get_declared_parameters(ALGORITHMS[algorithm].parameters):
            name = parameter.name
            default = default_method.values[name]
            parameter = replace(parameter, description=f"`{name}`", default=default)
            if (value := self.parse_number(prefix + name, parameter)) != default:
                overrides[name] = value
        # Values that are each in range can still conflict. Reject as few of them as possible.
        reason = ""
        for rejected_count in range(len(overrides) + 1):
            for rejected in combinations(reversed(overrides), rejected_count):
                accepted = {name: overrides[name] for name in overrides if name not in rejected}
                try:
                    values = ALGORITHMS[algorithm].parameters(**default_method.values | accepted)
                except ValueError as error:
                    reason = reason or str(error)
                    continue
                for name in rejected:
                    self._reject_argument(prefix + name, reason[0].upper() + reason[1:])
                return Method(algorithm, values)
        return default_method

    def _reject_argument(self, name: str, reason: str) -> None:
        self.errors[name] = InvalidArgument(self._arguments[name], f"{reason}.")


def get_page_state(engine: SearchBackend) -> PageState:
    """Return the current request's state. It is cached in `g.state`, which a view may replace."""
    if "state" not in g:
        g.state = PageState.from_arguments(request.args, engine.settings)
    state: PageState = g.state
    return state
