"""Filters and counts pages by site, language and file type."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array
from indexer.util.urls import get_path_prefix_key, strip_scheme
from search.query.clauses import FacetFilter
from search.topics.tree import compute_topic_mask

MAX_FACET_VALUES = 30


def resolve_filter_values(facet_filter: FacetFilter, indexed_values: list[str]) -> list[str]:
    """Return the values among `indexed_values` that pass `facet_filter`."""
    if _has_only_exact_values(facet_filter, indexed_values):
        return facet_filter.values
    matches_value = _matches_site if facet_filter.facet == "site" else _matches_value
    return [
        value
        for value in indexed_values
        if any(matches_value(requested, value) for requested in facet_filter.values)
    ]


def resolve_filter_directories(
    facet_filter: FacetFilter, indexed_values: list[str]
) -> list[tuple[list[str], str]]:
    """Return a pair for each `site:` value of `facet_filter` that has a URL path.

    The pair holds the sites among `indexed_values` that are on the value's host, and the path.
    """
    return [
        (
            resolve_filter_values(
                FacetFilter("site", [strip_scheme(requested).partition("/")[0]]), indexed_values
            ),
            directory,
        )
        for requested in facet_filter.values
        if facet_filter.facet == "site"
        and not _has_only_exact_values(facet_filter, indexed_values)
        and (directory := get_path_prefix_key(requested)) != "/"
    ]


def compute_filter_mask(index: Index, facet_filter: FacetFilter) -> Array:
    """Return a boolean mask of the pages that pass `facet_filter`, which may use site names."""
    if facet_filter.facet == "topic":
        return compute_topic_mask(index, *facet_filter.values)
    indexed_values = index.manifest.facets[facet_filter.facet]
    if facet_filter.facet == "site":
        sites_by_name = {name.casefold(): site for site, name in index.site_names.items()}
        named_sites = [
            sites_by_name[value.casefold()]
            for value in facet_filter.values
            if value.casefold() in sites_by_name
        ]
        other_values = [
            value
            for value in facet_filter.values
            if value.casefold() not in sites_by_name or value in indexed_values
        ]
        return _compute_facet_mask(
            index, replace(facet_filter, values=other_values)
        ) | _compute_facet_mask(index, FacetFilter("site", named_sites, True))
    return _compute_facet_mask(index, facet_filter)


def _compute_facet_mask(index: Index, facet_filter: FacetFilter) -> Array:
    """Return a boolean mask of the pages that pass `facet_filter`, by facet value or URL path."""
    indexed_values = index.manifest.facets[facet_filter.facet]

    def compute_value_mask(values: list[str]) -> Array:
        return np.asarray(np.isin(indexed_values, values)[index.facets[facet_filter.facet]])

    mask = compute_value_mask(resolve_filter_values(facet_filter, indexed_values))
    directories_by_sites = defaultdict[tuple[str, ...], list[str]](list)
    for sites, directory in resolve_filter_directories(facet_filter, indexed_values):
        directories_by_sites[tuple(sites)].append(directory)
    for host_sites, paths in directories_by_sites.items():
        pages, prefixes = np.flatnonzero(compute_value_mask(list(host_sites)) & ~mask), tuple(paths)
        mask[pages] = [
            get_path_prefix_key(url).startswith(prefixes) for url in index.pages.urls.take(pages)
        ]
    return mask


def count_facets(index: Index, pages: Array) -> dict[str, dict[str, int]]:
    """Return for each facet the number of `pages` with each value, by descending count.

    A family of near-duplicates counts once for each value, as it would under that filter.
    """
    facet_counts, families = {}, index.placements.families[pages]
    unique_pages, duplicate_pages = pages[families == 0], pages[families != 0]
    family = np.unique(families[families != 0], return_inverse=True)[1]
    for facet, value_ids in index.facets.items():
        values = index.manifest.facets[facet]
        counts = (
            np.bincount(value_ids[unique_pages], minlength=len(values))
            if values[1:]
            else np.array([len(unique_pages)])
        )
        if len(duplicate_pages):
            pairs = np.unique(family * len(values) + value_ids[duplicate_pages])
            counts += np.bincount(pairs % len(values), minlength=len(values))
        order = np.argsort(-counts, kind="stable")[:MAX_FACET_VALUES].tolist()
        names = index.manifest.site_names if facet == "site" else {}
        top_ids = (value_id for value_id in order if counts[value_id] and values[value_id])
        facet_counts[facet] = {
            names.get(values[value_id], values[value_id]): int(counts[value_id])
            for value_id in top_ids
        }
    return facet_counts


def _has_only_exact_values(facet_filter: FacetFilter, indexed_values: list[str]) -> bool:
    """Return whether `facet_filter` is exact, and all of its values are in `indexed_values`."""
    return facet_filter.is_exact and set(facet_filter.values) <= set(indexed_values)


def _matches_value(requested: str, value: str) -> bool:
    return requested.lower().lstrip(".") == value


def _matches_site(requested: str, site: str) -> bool:
    """Return whether `site` is the `requested` site, or a subdomain or subdirectory of it.

    Both example.org and docs.example.org:8080/guide match docs.example.org:8080/guide.
    """
    requested_host, _, requested_directory = (
        strip_scheme(requested.lower()).rstrip("/").partition("/")
    )
    host, _, directory = site.lower().partition("/")
    hosts = (f".{host}", f".{host.rpartition(':')[0]}")
    is_in_directory = not requested_directory or f"{directory}/".startswith(
        f"{requested_directory}/"
    )
    return is_in_directory and any(name.endswith(f".{requested_host}") for name in hosts)
