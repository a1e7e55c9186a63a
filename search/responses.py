"""The types that a search returns, in Python and as JSON."""

import msgspec

OTHER_LABEL = "Other"  # the label of the results that fit no cluster
_MAX_BYLINE_AUTHORS = 3


class Section(msgspec.Struct, gc=False):
    """A matching section of a page. `title` is its heading, or empty at the top of the page.

    `anchor` is its id in the page. `fragment` is the URL fragment that links to it: the
    percent-encoded anchor, followed by a text fragment if the passage is far below the anchor.
    """

    title: str
    anchor: str
    snippet: str
    highlights: list[tuple[int, int]]
    fragment: str


class Result(msgspec.Struct, gc=False):
    """One matching page. `highlights` are [start, end) character ranges in `snippet`.

    `breadcrumbs` are the titles of the site sections that contain the page, from the top down.
    `sections` are the best matching sections, starting with that of the snippet. `copies` are the
    URLs of the page's other versions, views and translations. `pinned` is true if the configuration
    ranks the page first. `short_title` is the title without the site's name. Only records have
    `authors` and a `year`.
    """

    id: str
    url: str
    title: str
    snippet: str
    score: float
    highlights: list[tuple[int, int]] = []
    anchor: str = ""
    breadcrumbs: list[str] = []
    sections: list[Section] = []
    copies: list[str] = []
    pinned: bool = False
    short_title: str = ""
    authors: list[str] = []
    year: int | None = None

    @property
    def byline(self) -> str:
        """The first authors and the year, as one line of text."""
        names = "; ".join(self.authors[:_MAX_BYLINE_AUTHORS]) + " et al." * bool(
            self.authors[_MAX_BYLINE_AUTHORS:]
        )
        return " · ".join(str(part) for part in (names, self.year) if part)


class Member(msgspec.Struct, gc=False):
    """A result's membership in a cluster. `index` is its position in the results."""

    index: int
    membership: float


class Cluster(msgspec.Struct, omit_defaults=True):
    """A labelled group of results. `typical` is the position of its most central result.

    On a page after the first, `members` may be empty, and `typical` is then null. `size` counts the
    cluster's results on all pages.
    """

    label: str
    members: list[Member]
    keywords: list[str]
    typical: int | None
    subclusters: list[Cluster] = []
    size: int | None = None


class Clusters(msgspec.Struct):
    """Every result is in at least one cluster or in `other`, never both."""

    clusters: list[Cluster]
    other: list[int]


class Answer(msgspec.Struct):
    """One page of a query's results, and their clusters. `total` counts all matches.

    `did_you_mean` is the spelling correction of the query. If the correction was searched for
    instead of the query, `corrected` holds it too.
    """

    query: str
    total: int
    results: list[Result]
    clusters: list[Cluster]
    other: list[int]
    facets: dict[str, dict[str, int]] = {}
    did_you_mean: str | None = None
    corrected: str | None = None


class Suggestions(msgspec.Struct):
    """Complete query strings, each with a different completion of the last word."""

    suggestions: list[str]
