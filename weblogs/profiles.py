"""Summarizes clusters of sessions as visitor profiles (Nasraoui et al. 1999, section 4)."""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array

from clustering.partition import Array
from weblogs.reading import LogError, read_logs
from weblogs.report import Association, Profile, Report, WeightedUrl
from weblogs.sampling import SessionClusters, cluster_sessions
from weblogs.sessions import Sessions, build_sessions

SIGNIFICANT_WEIGHT = 0.15
CORE_WEIGHT = 0.75
MIN_PROFILE_SIZE = 11  # sessions in the sample
_MAX_URLS, _FALLBACK_URL_COUNT = 20, 3
_MAX_ASSOCIATIONS = 20


def analyze_logs(
    paths: Sequence[Path],
    gap_minutes: float,
    algorithm: str,
    progress: Callable[[str, int, int | None], None],
) -> Report:
    """Read the access logs at `paths`, cluster their sessions, and return the profiles.

    A session ends after `gap_minutes` of inactivity. `algorithm` is "rfc-mde" or "nerf". Raise
    LogError if a log cannot be read, or if there are no page views.
    """
    if algorithm not in ("rfc-mde", "nerf"):
        raise LogError(f"Unknown algorithm {algorithm!r}: choose from rfc-mde, nerf.")
    views, pages = read_logs(paths, progress)
    skipped = dict(sorted(views.skipped.items()))
    if not views.times:
        reasons = ", ".join(f"{line_count:,} {reason}" for reason, line_count in skipped.items())
        raise LogError(f"The logs have no page views. Lines skipped: {reasons or 'none'}.")
    sessions = build_sessions(views, pages, 60 * gap_minutes)
    session_count = int(sessions.counts.sum())
    progress("Clustering sessions", 0, session_count)
    session_clusters = cluster_sessions(sessions, robust=algorithm == "rfc-mde")
    profiles = _build_profiles(sessions, session_clusters)
    associations = _find_associations(sessions, profiles)
    return Report(
        session_count,
        skipped,
        profiles,
        associations,
        algorithm,
        round(session_clusters.mean_distance, 3),
        views.without_agent,
        ["standard input" if str(path) == "-" else path.name for path in paths],
        *(time.strftime("%Y-%m-%d", time.gmtime(extreme(views.times))) for extreme in (min, max)),
    )


def _build_profiles(sessions: Sessions, session_clusters: SessionClusters) -> list[Profile]:
    """Return a profile for each non-empty cluster, by descending size, with spurious ones last."""
    shape = (len(session_clusters.distances), len(sessions.counts))
    members = csr_array((sessions.counts, (session_clusters.clusters, np.arange(shape[1]))), shape)
    sizes, core_sizes = members.sum(axis=1), members @ (session_clusters.weights >= CORE_WEIGHT)
    profiles = []
    for cluster in np.flatnonzero(sizes):
        weights = (members[[cluster]] @ sessions.visited).toarray()[0] / sizes[cluster]  # eq. 11
        intra_distance, nonempty_clusters = (
            session_clusters.distances[cluster, cluster],
            np.flatnonzero(session_clusters.sample_sizes),
        )
        inter_distances = session_clusters.distances[
            cluster, nonempty_clusters[nonempty_clusters != cluster]
        ]
        # The paper's three criteria for a spurious profile. The mean distance is uninformative if
        # most sessions are similar.
        is_diffuse = intra_distance >= session_clusters.mean_distance > 0.5
        is_weak = (
            weights.max() < SIGNIFICANT_WEIGHT
            or session_clusters.sample_sizes[cluster] < MIN_PROFILE_SIZE
        )
        profiles.append(
            Profile(
                size=int(sizes[cluster]),
                core=int(core_sizes[cluster]),
                intra_distance=round(float(intra_distance), 3),
                inter_distance=round(float(inter_distances.min()), 3)
                if len(inter_distances)
                else None,
                spurious=bool(is_diffuse or is_weak),
                urls=_select_top_urls(sessions.urls, weights),
            )
        )
    return sorted(profiles, key=lambda profile: (profile.spurious, -profile.size))


def _select_top_urls(urls: list[str], weights: Array) -> list[WeightedUrl]:
    """Return up to _MAX_URLS `urls` whose `weights` are significant, highest first.

    If none is significant, return the top _FALLBACK_URL_COUNT instead.
    """
    top = np.argsort(-weights, kind="stable")[:_MAX_URLS]
    selected = top[weights[top] >= SIGNIFICANT_WEIGHT]
    selected = selected if len(selected) else top[:_FALLBACK_URL_COUNT]
    return [WeightedUrl(urls[index], round(float(weights[index]), 3)) for index in selected]


def _find_associations(sessions: Sessions, profiles: list[Profile]) -> list[Association]:
    """Return the most frequent URL pairs of the non-spurious `profiles` whose lift exceeds 1."""
    pairs = {
        pair
        for profile in profiles
        if not profile.spurious
        for pair in combinations(sorted(entry.url for entry in profile.urls), 2)
    }
    urls = sorted({url for pair in pairs for url in pair})
    visited = sessions.visited[:, [bisect_left(sessions.urls, url) for url in urls]]
    cooccurrences = (visited.T @ diags_array(sessions.counts, dtype=float) @ visited).toarray()
    associations = []
    for pair in sorted(pairs):
        a, b = (bisect_left(urls, url) for url in pair)
        lift = (
            cooccurrences[a, b]
            * sessions.counts.sum()
            / (cooccurrences[a, a] * cooccurrences[b, b])
        )
        if lift > 1:
            associations.append(Association(pair, int(cooccurrences[a, b]), round(float(lift), 1)))
    return sorted(associations, key=lambda association: -association.sessions)[:_MAX_ASSOCIATIONS]
