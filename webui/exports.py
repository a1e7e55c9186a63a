"""Exports clustered documents as CSV, or as a self-contained HTML page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Protocol

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from search.clusters.hierarchy import MAX_TREE_DEPTH
from search.responses import OTHER_LABEL, Cluster, Clusters, Member
from webui.api.csv_export import encode_csv
from webui.pages.view_models import ClusterView
from webui.template_filters import TEMPLATE_FILTERS

_LABEL_COLUMNS = ("cluster", "subcluster", "subsubcluster")


class Document(Protocol):
    """The fields of a clustered document that the exports read."""

    @property
    def id(self) -> str: ...
    @property
    def url(self) -> str | None: ...
    @property
    def title(self) -> str | None: ...
    @property
    def snippet(self) -> str | None: ...


def export_clusters_csv(clustering: Clusters, documents: Sequence[Document]) -> bytes:
    """Return CSV with a row for each document and each of its leaf clusters, in document order."""
    leaf_members = _iter_leaf_members(_list_clusters_with_other(clustering), [])
    rows = (
        [
            member.index + 1,
            document.id,
            document.url or "",
            _get_document_title(document),
            *(label_path + [""] * MAX_TREE_DEPTH)[:MAX_TREE_DEPTH],
            member.membership,
        ]
        for member, label_path in sorted(leaf_members, key=lambda pair: pair[0].index)
        for document in [documents[member.index]]
    )
    return encode_csv(["row", "id", "url", "title", *_LABEL_COLUMNS, "membership"], rows)


def export_clusters_html(clustering: Clusters, documents: Sequence[Document], title: str) -> bytes:
    """Return an HTML page, usable offline, with a treemap of the clusters and their documents."""
    environment = Environment(
        loader=PackageLoader("webui"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= TEMPLATE_FILTERS
    paths = (files("webui") / "static" / f"{name}.css" for name in ("base", "topics", "offline"))
    page = environment.get_template("offline.html").render(
        title=title,
        stylesheet=Markup("".join(path.read_text("utf-8") for path in paths)),
        clusters=_build_cluster_views(_list_clusters_with_other(clustering)),
        documents=documents,
        get_document_title=_get_document_title,
    )
    return page.encode(errors="replace")


@dataclass
class _ExportedClusterView(ClusterView):
    """`member_indices` are indices of documents: the cluster's most typical one, then the rest."""

    member_indices: list[int] = field(default_factory=list)


def _build_cluster_views(
    clusters: list[Cluster], parent: ClusterView | None = None
) -> list[ClusterView]:
    """Build the view tree of `clusters`, in which each view links to its section of the page."""
    views: list[ClusterView] = []
    for position, cluster in enumerate(clusters):
        number = f"{parent.number}.{position + 1}" if parent else str(position + 1)
        color_index = (
            parent.color_index if parent else -1 if cluster.label == OTHER_LABEL else position
        )
        view = _ExportedClusterView(
            number, cluster.label, len(cluster.members), f"#topic-{number}", color_index
        )
        view.member_indices = sorted(
            (member.index for member in cluster.members), key=lambda index: index != cluster.typical
        )
        view.children = _build_cluster_views(cluster.subclusters, view)
        views.append(view)
    return views


def _list_clusters_with_other(clustering: Clusters) -> list[Cluster]:
    """Return the top-level clusters, followed by an "Other" cluster if there are outliers."""
    other = Cluster(OTHER_LABEL, [Member(index, 1.0) for index in clustering.other], [], None)
    return clustering.clusters + [other] * bool(clustering.other)


def _iter_leaf_members(
    clusters: list[Cluster], parent_labels: list[str]
) -> Iterator[tuple[Member, list[str]]]:
    """Yield each member of each leaf cluster, with the labels from the root to that leaf."""
    for cluster in clusters:
        label_path = [*parent_labels, cluster.label]
        if cluster.subclusters:
            yield from _iter_leaf_members(cluster.subclusters, label_path)
        else:
            yield from ((member, label_path) for member in cluster.members)


def _get_document_title(document: Document) -> str:
    """Return the title of `document`, or the start of its snippet if it has none."""
    return document.title or (document.snippet or "")[:200]
