"""The index's fields and facets, shared by the weight matrix, Whoosh and OpenSearch."""

from dataclasses import dataclass
from enum import IntEnum

FACETS = ("site", "lang", "filetype")


class Zone(IntEnum):
    """The part of a page in which a token occurs."""

    BODY = 0
    HEADING = 1
    TITLE = 2
    DESCRIPTION = 3
    SIDE_TEXT = 4
    LINK_TEXT = 5  # the anchor texts of inbound links
    URL = 6


@dataclass(frozen=True)
class Field:
    """An index field: the tokens of one `zone`, or all of a page's tokens if `zone` is None.

    `bonus` scales the extra weight of a term that occurs in the field, in the local index.
    `opensearch_boost` is the field's boost in OpenSearch, which scores with BM25.
    """

    name: str
    zone: Zone | None = None
    bonus: float = 0
    opensearch_boost: float = 0


TEXT = Field("text", opensearch_boost=1)
TITLE = Field("title", Zone.TITLE, bonus=1.5, opensearch_boost=0.5)
HEADING = Field("heading", Zone.HEADING, bonus=1.5, opensearch_boost=0.5)
DESCRIPTION = Field("description", Zone.DESCRIPTION)

FIELDS = (TEXT, TITLE, HEADING, DESCRIPTION)
FIELDS_WITH_BONUS = tuple(field for field in FIELDS if field.bonus)
