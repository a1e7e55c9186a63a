"""The arguments of a search."""

from typing import Annotated

import msgspec
from msgspec import Meta

from indexer.analysis.fields import FACETS
from search.clusters.hierarchy import MAX_RESULTS
from search.hits import MAX_RESULT_WINDOW
from search.query.clauses import FacetFilter, QueryError

DEFAULT_LIMIT = 100
# Clustering time is cubic in the result count, so further results are assigned out of sample.
MAX_CLUSTERED_RESULTS = 500


class QueryText(msgspec.Struct, frozen=True):
    q: Annotated[str, Meta(description="The query")] = ""


class SearchOptions(QueryText, frozen=True):
    """The arguments that determine the results, their order and their clusters."""

    limit: Annotated[
        int, Meta(description=f"How many results to cluster and return, up to {MAX_RESULTS}")
    ] = DEFAULT_LIMIT
    algorithm: Annotated[
        str, Meta(description="The clustering algorithm, if not the configured one")
    ] = ""
    syntax: Annotated[bool, Meta(description="False reads the query as plain words")] = True
    meaning: Annotated[bool, Meta(description="False turns semantic mode off")] = True
    correct: Annotated[bool, Meta(description="False turns spelling correction off")] = True
    prefix: Annotated[bool, Meta(description="Whether the last word may be unfinished")] = False
    language: Annotated[str, Meta(description="The preferred language of translations")] = ""
    site: Annotated[str, Meta(description="Only pages of this site, or under this URL path")] = ""
    lang: Annotated[str, Meta(description="Only pages in this language")] = ""
    filetype: Annotated[str, Meta(description="Only pages of this type")] = ""
    topic: Annotated[str, Meta(description="Only pages of the topic with this id")] = ""

    def __post_init__(self) -> None:
        if not 1 <= self.limit <= MAX_RESULTS:
            raise QueryError(f"The limit must be from 1 to {MAX_RESULTS:,}, not {self.limit:,}.")

    @property
    def clustered_count(self) -> int:
        """The maximum number of top results to cluster."""
        return min(self.limit, MAX_CLUSTERED_RESULTS)

    def build_filters(self) -> list[FacetFilter]:
        """Return a filter for each of `site`, `lang`, `filetype` and `topic` that is set."""
        arguments = ((name, getattr(self, name)) for name in (*FACETS, "topic"))
        return [FacetFilter(name, [value], is_exact=True) for name, value in arguments if value]


class Request(SearchOptions, frozen=True):
    """A search, and the selection of its results and clusters to return."""

    offset: Annotated[int, Meta(description="How many results to skip")] = 0
    count: Annotated[int, Meta(description="How many to return, if not `limit`")] = 0
    cluster: Annotated[str, Meta(description="Only results of the cluster with this label")] = ""
    within: Annotated[str, Meta(description="A second query, within those results")] = ""
    clusters: Annotated[bool, Meta(description="False gives no clusters, and is faster")] = True
    subclusters: Annotated[bool, Meta(description="Whether to split large clusters")] = False
    sizes: Annotated[bool, Meta(description="Whether to count each cluster's results")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (("offset", self.offset), ("count", self.count)):
            if not 0 <= value <= MAX_RESULT_WINDOW:
                raise QueryError(
                    f"The {name} must be from 0 to {MAX_RESULT_WINDOW:,}, not {value:,}."
                )

    @property
    def options(self) -> SearchOptions:
        """The search's arguments without the selection, which identify a cached session."""
        return SearchOptions(*(getattr(self, name) for name in SearchOptions.__struct_fields__))

    @property
    def page_size(self) -> int:
        """The maximum number of results to return."""
        return self.count or self.limit

    @property
    def is_first_page(self) -> bool:
        """Whether the request has no `offset`, `cluster` or `within`."""
        return not (self.offset or self.cluster or self.within)
