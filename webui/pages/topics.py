"""The home page, which shows the collection's topics, and the page of each topic."""

from collections.abc import Sequence

from flask import render_template

from search.backends.base import SearchBackend
from search.hits import MAX_RESULT_WINDOW
from search.request import Request
from search.topics.tree import Topic, Topics
from webui.pages.view_models import PAGE_SIZE, ClusterView, Pagination
from webui.state import PageState


def render_topics_page(
    engine: SearchBackend, state: PageState, example_queries: Sequence[str], notices: list[str]
) -> str:
    """Render the page of `state.topic`, or the home page if no topic is selected."""
    tree = engine.get_topics() if engine.has_topics else Topics(engine.get_summary().pages, [])
    if not state.topic:
        return render_template(
            "home.html",
            page_count=tree.pages,
            topics=_build_topic_views(tree.topics, state) if len(tree.topics) > 1 else [],
            example_queries=example_queries,
            notices=notices,
        )
    *ancestors, topic = tree.find_path(state.topic)
    pagination = Pagination.from_row_count(min(topic.size, MAX_RESULT_WINDOW), state.page)
    search_request = Request(
        topic=topic.id, offset=pagination.row_slice.start, count=PAGE_SIZE, clusters=False
    )
    return render_template(
        "topic.html",
        ancestors=ancestors,
        topic=topic,
        subtopics=_build_topic_views(topic.subtopics, state),
        results=engine.run_search(search_request).results,
        pagination=pagination,
    )


def _build_topic_views(
    topics: Sequence[Topic], state: PageState, parent: ClusterView | None = None
) -> list[ClusterView]:
    """Build the views of `topics` and, unless they have a `parent`, of their direct subtopics."""
    views = []
    for index, topic in enumerate(topics):
        view = ClusterView(
            number=f"{parent.number}.{index + 1}" if parent else str(index + 1),
            label=topic.label,
            size=topic.size,
            url=state.build_url(q="", topic=topic.id),
            color_index=parent.color_index if parent else -1 if topic.is_rest else index,
        )
        view.children = [] if parent else _build_topic_views(topic.subtopics, state, view)
        views.append(view)
    return views
