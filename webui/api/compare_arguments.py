"""The arguments of /api/compare."""

from typing import Annotated

import msgspec
from msgspec import Meta

from search.clusters.comparison import MAX_COMPARED_RESULTS, RunConfig
from search.request import DEFAULT_LIMIT
from search.settings import SearchSettings
from webui.arguments import get_prefixed_arguments
from webui.state import SIDE_NAMES


class Choice(msgspec.Struct, frozen=True):
    """The query, and the algorithms of sides `a` to `d`. `a.seed=1` sets a parameter of side A."""

    q: str = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_COMPARED_RESULTS)] = DEFAULT_LIMIT
    a: str = ""
    b: str = "rfc-mde"
    c: str = ""
    d: str = ""

    def build_sides(self, settings: SearchSettings) -> list[RunConfig]:
        """Return the clustering configuration of side A and of each side that names an algorithm.

        Parameters are read from the current request. `a.meaning=false` disables embeddings for A.
        """
        sides: list[RunConfig] = []
        for side_name in SIDE_NAMES:
            if (algorithm := getattr(self, side_name)) or not sides:
                parameters = get_prefixed_arguments(f"{side_name}.")
                use_embeddings = parameters.pop("meaning", "true") != "false"
                sides.append(
                    RunConfig(settings.build_method(algorithm, parameters), use_embeddings)
                )
        return sides
