"""Formicary: a search engine that groups its results. docs/api.md describes what is exported."""

from importlib import import_module
from typing import TYPE_CHECKING

from formicary.packages import bind_packages

bind_packages()

from indexer.util.errors import FormicaryError  # noqa: E402 - must follow `bind_packages`

if TYPE_CHECKING:
    from formicary.cluster_api import cluster
    from formicary.collection import Formicary
    from search.responses import Answer, Cluster, Clusters, Member, Result, Section
    from search.topics.tree import Topic, Topics

__all__ = [
    "Answer",
    "Cluster",
    "Clusters",
    "Formicary",
    "FormicaryError",
    "Member",
    "Result",
    "Section",
    "Topic",
    "Topics",
    "cluster",
]

_MODULE_BY_EXPORT = {
    "Formicary": "formicary.collection",
    "cluster": "formicary.cluster_api",
    "Topic": "search.topics.tree",
    "Topics": "search.topics.tree",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts without numpy.
    if name not in __all__:
        raise AttributeError(f"module 'formicary' has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_EXPORT.get(name, "search.responses")), name)
