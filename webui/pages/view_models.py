"""The view models that several pages share."""

from dataclasses import dataclass, field

PAGE_SIZE = 10


@dataclass
class ClusterView:
    """A cluster or topic, as displayed in a list or a treemap.

    `number` is its outline number, such as "2.1". `color_index` is -1 for Other.
    """

    number: str
    label: str
    size: int
    url: str
    color_index: int
    is_expanded: bool = False
    is_selected: bool = False
    children: list[ClusterView] = field(default_factory=list)


@dataclass(frozen=True)
class Pagination:
    """The current page's one-based number, the last page's, and the current page's rows."""

    page: int
    last_page: int
    row_slice: slice

    @classmethod
    def from_row_count(cls, row_count: int, page: int, page_size: int = PAGE_SIZE) -> Pagination:
        """Paginate `row_count` rows, clamping `page` to the last page."""
        last_page = max(1, -(-row_count // page_size))
        page = min(page, last_page)
        return cls(page, last_page, slice((page - 1) * page_size, page * page_size))
