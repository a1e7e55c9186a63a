"""The `search` section of the configuration."""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Annotated

import msgspec
from msgspec import Meta

from clustering.algorithms.registry import DEFAULT_ALGORITHM, Method
from indexer.util.errors import FormicaryError
from search.query.parser import split_lowercase_words


class SearchSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    algorithm: Annotated[str, Meta(description="The clustering algorithm")] = DEFAULT_ALGORITHM
    parameters: Annotated[dict[str, float], Meta(description="The algorithm's parameters")] = {}
    synonyms: Annotated[
        tuple[tuple[str, ...], ...], Meta(description="Lists of equivalent words")
    ] = ()
    pins: Annotated[
        dict[str, tuple[str, ...]], Meta(description="The pages to rank first for given words")
    ] = {}

    def __post_init__(self) -> None:
        Method.from_name(self.algorithm, self.parameters)
        if singleton := next((group for group in self.synonyms if len(group) < 2), None):
            raise ValueError(
                f"{singleton[0]!r} is alone in its list of `synonyms`, which needs two"
            )

    @cached_property
    def configured_words(self) -> frozenset[str]:
        """The words in `pins` and `synonyms`, which spelling correction leaves unchanged."""
        texts = chain(self.pins, *self.synonyms)
        return frozenset(word for text in texts for word in split_lowercase_words(text))

    def build_method(
        self, algorithm: str = "", parameters: Mapping[str, object] | None = None
    ) -> Method:
        """Return the clustering method, with the configured defaults for omitted arguments.

        Raise FormicaryError if `algorithm` or one of `parameters` is invalid.
        """
        name = algorithm or self.algorithm
        configured = self.parameters if name == self.algorithm else {}
        try:
            return Method.from_name(name, {**configured, **(parameters or {})})
        except ValueError as error:
            raise FormicaryError(str(error)) from None
