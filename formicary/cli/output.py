"""Formats and prints the output of the commands."""

import logging
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.store.outcome import Outcome
from indexer.util.errors import FormicaryError
from indexer.util.plural import format_count

if TYPE_CHECKING:
    from formicary.collection import Status
    from indexer.store.site_state import CrawlReport, LogEntry
    from search.clusters.comparison import Comparison
    from search.responses import Answer, Cluster
    from search.topics.tree import Topics
    from weblogs.report import Report

_MAX_RESULTS = 10
_MAX_TITLES = 3
_MAX_URLS = 5
# Crawled text must not be able to move the cursor or retitle the window.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_line(line: str = "", err: bool = False, bold: bool = False, dim: bool = False) -> None:
    """Print `line` with control characters replaced by spaces, to standard error if `err`."""
    click.secho(_CONTROL_CHARACTERS.sub(" ", line), err=err, bold=bold, dim=dim)


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(value))


def print_search_results(response: Answer, offset: int = 0) -> None:
    """Print the top results of `response`, numbered from `offset` + 1, and its clusters."""
    if response.corrected:
        print_line(f"Searched for: {response.corrected} (--as-typed searches for {response.query})")
    elif response.did_you_mean:
        print_line(f"Did you mean: {response.did_you_mean}")
    print_line(f"{response.total:,} {'page matches' if response.total == 1 else 'pages match'}.")
    titles = [result.title or result.id for result in response.results]
    for number, result in enumerate(response.results[:_MAX_RESULTS]):
        print_line()
        print_line(
            f"{offset + number + 1}. {titles[number]}{' (pinned)' * result.pinned}", bold=True
        )
        if byline := result.byline:
            print_line(f"   {byline}")
        if result.breadcrumbs:
            print_line(f"   {' › '.join(result.breadcrumbs)}", dim=True)
        print_line(f"   {result.url or result.id}", dim=True)
        for section in result.sections:
            print_line(
                f"   {section.title}: {section.snippet}"
                if section.title
                else f"   {section.snippet}"
            )
        if result.copies:
            print_line(f"   Also at {', '.join(result.copies[:_MAX_TITLES])}", dim=True)
    if response.total and not response.results:
        print_line(f"There are none past the first {offset:,}.")
    elif response.clusters:
        print_line()
        print_clusters(response.clusters, response.other, titles, offset=offset)


def print_clusters(
    clusters: Sequence[Cluster],
    other: Sequence[int],
    titles: Sequence[str],
    indent: str = "",
    offset: int = 0,
) -> None:
    """Print each cluster's label and size, and then its subclusters or its first few `titles`.

    `titles` is indexed by result, and `other` has the indices of the unclustered results.
    """
    for cluster in clusters:
        print_line(f"{indent}{cluster.label} ({len(cluster.members)})", bold=True)
        members = sorted(cluster.members, key=lambda member: member.index != cluster.typical)
        for member in [] if cluster.subclusters else members[:_MAX_TITLES]:
            print_line(f"{indent}  {offset + member.index + 1:>4}. {titles[member.index][:90]}")
        print_clusters(cluster.subclusters, (), titles, indent + "    ", offset)
    if other:
        print_line(f"Other ({len(other)})", bold=True)


def print_topics(topics: Topics) -> None:
    from search.topics.tree import walk_topics

    print_line(
        f"{format_count(topics.pages, 'page')}. `search --topic ID` searches within a topic."
    )
    for topic in walk_topics(topics.topics):
        depth = topic.id.count("/")
        print_line(f"{'    ' * depth}{topic.label} ({topic.size:,})  [{topic.id}]", bold=not depth)


def check_writable(file: Path, source: Path) -> None:
    """Raise FormicaryError if `file` is the input `source` or is not a valid output path."""
    if file.exists() and source.exists() and file.samefile(source):
        raise FormicaryError(f"{file} is the input file. Choose another output file.")
    if file.is_dir() or not file.absolute().parent.is_dir():
        raise FormicaryError(f"Cannot write {file}: it must be a file in an existing directory.")


def write_file(file: Path, content: bytes) -> None:
    """Write `content` to `file` and report that on standard error, or raise FormicaryError."""
    try:
        file.write_bytes(content)
    except OSError as error:
        raise FormicaryError(f"Cannot write {file}: {error.strerror}.") from None
    print_line(f"Wrote {file}.", err=True)


def print_comparison(comparison: Comparison) -> None:
    """Print each algorithm's quality measures and labels, and the agreement of each pair."""
    from search.clusters.verdict import describe_best_run

    names = [run.algorithm for run in comparison.runs]
    print_line(
        f"{len(comparison.results)} results for {comparison.query}. "
        f"{describe_best_run(comparison, names)}"
    )
    _print_table(
        ["Algorithm", "Clusters", "Coverage", "Silhouette", "Intra", "Inter", "ms"],
        [
            [
                run.algorithm,
                len(run.clusters),
                run.quality.coverage,
                run.quality.silhouette,
                run.quality.intra_distance,
                run.quality.inter_distance,
                run.milliseconds,
            ]
            for run in comparison.runs
        ],
    )
    _print_table(
        ["Agreement", "ARI", "NMI", "B-cubed"],
        [
            [f"{names[pair.first]} / {names[pair.second]}", pair.ari, pair.nmi, pair.bcubed]
            for pair in comparison.agreement
        ],
    )
    for run in comparison.runs:
        print_line()
        print_line(run.algorithm, bold=True)
        print_line(
            ", ".join(f"{cluster.label} ({len(cluster.members)})" for cluster in run.clusters)
        )


def print_crawl_reports(reports: Sequence[CrawlReport], include_errors: bool = False) -> None:
    """Print the outcome counts and notes of each report, and its error if `include_errors`."""
    for report in reports:
        if not report.error or report.added or report.changed or report.removed or report.held:
            print_line(f"{report.site}: {_format_outcome_counts(report)}")
        for note in report.notes:
            print_line(f"  {note}")
        if include_errors and report.error:
            print_line(report.error, err=True)


def install_log_handler() -> None:
    """Print the messages of the `formicary` logger on standard error."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print_line(record.getMessage(), err=True)

    logging.getLogger("formicary").addHandler(Handler())


def print_status(status: Status) -> None:
    print_line(f"{status.pages:,} pages are indexed. The data directory is {status.data_dir}.")
    if status.stored > status.pages:
        print_line(f"The store has {status.stored:,} pages, which are being indexed.")
    for site in status.sites:
        print_line()
        print_line(f"{site.url}: {site.pages:,} pages{', private' * site.private}", bold=True)
        if site.kept_until:
            print_line(
                "  Not in the config, so out of the results. "
                f"Kept until {_format_timestamp(site.kept_until)}"
            )
        if site.progress:
            print_line(
                f"  Crawling: {site.progress.visited:,} visited, {site.progress.queued:,} queued"
            )
        elif site.finished:
            print_line(
                f"  Last crawl {_format_timestamp(site.finished)}: "
                f"{_format_outcome_counts(site.report)}"
            )
        for line in filter(None, (site.report.error, *site.report.notes)):
            print_line(f"  {line}")
        if site.next_crawl:
            print_line(
                f"  Next crawl {_format_timestamp(site.next_crawl)}, "
                "if `formicary serve` is running"
            )


def print_log(entries: Sequence[LogEntry]) -> None:
    for entry in entries:
        print_line(f"{entry.url}  {entry.reason}".rstrip())


def print_profiles(report: Report) -> None:
    skipped = ", ".join(f"{lines:,} {reason}" for reason, lines in report.skipped.items())
    print_line(f"{report.sessions:,} sessions. Lines skipped: {skipped or 'none'}.")
    if report.without_agent:
        print_line(
            f"{report.without_agent:,} requests name no user agent, so bots among them are kept."
        )
    if report.profiles:
        print_line()
        print_line("Sessions     Core  Intra  Weight  URL", bold=True)
    for profile in report.profiles:
        row_prefix = f"{profile.size:>8,} {profile.core:>8,} {profile.intra_distance:>6.2f}"
        for entry in profile.urls[: 1 if profile.spurious else _MAX_URLS]:
            mark = "  (spurious)" if profile.spurious else ""
            print_line(
                f"{row_prefix}  {entry.weight:>6.2f}  {entry.url}{mark}", dim=profile.spurious
            )
            row_prefix = " " * len(row_prefix)
    if report.associations:
        print_line()
        print_line("Sessions   Lift  Visited together", bold=True)
    for pair in report.associations:
        print_line(f"{pair.sessions:>8,} {pair.lift:>6.1f}  {'  '.join(pair.urls)}")


def _format_outcome_counts(report: CrawlReport) -> str:
    """Return text such as "3 added, 1 changed, ...". `held` is omitted if it is zero."""
    return ", ".join(
        f"{getattr(report, outcome):,} {outcome}"
        for outcome in Outcome
        if outcome != Outcome.HELD or report.held
    )


def _format_timestamp(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def _print_table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    """Print `rows` under `header`, with the first column aligned left and the rest right."""

    def format_cell(cell: object) -> str:
        return "-" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)

    lines = [header, *([format_cell(cell) for cell in row] for row in rows)]
    first_width, *other_widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    print_line()
    for line in lines:
        cells = [line[0].ljust(first_width), *map(str.rjust, line[1:], other_widths, strict=True)]
        print_line("  ".join(cells), bold=line is header)
