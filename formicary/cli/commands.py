"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

import codecs
import os
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from formicary.cli import output, progress
from indexer.store.outcome import Outcome
from indexer.util.errors import FormicaryError

if TYPE_CHECKING:
    from formicary.collection import Formicary


def _validate_encoding(context: click.Context, option: click.Parameter, name: str) -> str:
    """Return the encoding `name`, or raise BadParameter. UTF-8 is changed to accept a BOM."""
    try:
        "a".encode(name)  # raises for non-text codecs, such as hex
        return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding.") from None


def _join_query_words(
    context: click.Context, argument: click.Parameter, words: tuple[str, ...]
) -> str:
    """Return `words` as one query. Reject a word that looks like a mistyped long option."""
    for word in words:
        if word.startswith("--") and "--" not in sys.argv:
            raise click.UsageError(f"No such option {word}. To search for it, put -- before it.")
    return " ".join(words)


def _parse_column_roles(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    """Map each role to its column, from ROLE=NAME `pairs`. `omit` and `search` may be repeated."""
    if invalid_pairs := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(
            f"{invalid_pairs[0]!r} is not of the form ROLE=NAME, as in text=Abstract."
        )
    columns: dict[str, str] = {}
    for pair in pairs:
        role, _, name = (part.strip() for part in pair.partition("="))
        role = role.lower()
        is_additional_name = role in columns and role in ("omit", "search")
        columns[role] = f"{columns[role]},{name}" if is_additional_name else name
    return columns


class _AlgorithmOption(click.Option):
    """An option that imports the algorithm registry only when its help is shown."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from clustering.algorithms.registry import ALGORITHMS

        self.help = f"One of {', '.join(ALGORITHMS)}.  [default: as configured, or hybrid]"
        return super().get_help_record(ctx)


_PATH_TYPE = click.Path(path_type=Path)
# A query's words may start with a dash.
_QUERY_CONTEXT_SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
_query_argument = click.argument("query", nargs=-1, required=True, callback=_join_query_words)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
_limit_option = click.option("--limit", default=100, help="How many results to cluster.")
_algorithm_option = click.option(
    "--algorithm", cls=_AlgorithmOption, default="", show_default=False
)
_subclusters_option = click.option("--subclusters", is_flag=True, help="Split large clusters too.")
_encoding_option = click.option(
    "--encoding", default="utf-8", callback=_validate_encoding, help="The encoding of the text."
)
_columns_option = click.option(
    "--column",
    "columns",
    metavar="ROLE=NAME",
    multiple=True,
    callback=_parse_column_roles,
    help="Use this column as the title, text, id, url, authors, year, language or html. "
    "omit=A,B leaves columns out, and search=A,B indexes columns that look private.",
)
_host_option = click.option("--host", default="127.0.0.1", help="The address to listen on.")
_port_option = click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), help="0 picks a free port."
)


@click.group(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.option(
    "--config", type=_PATH_TYPE, metavar="FILE", help="Default: config.yaml, if it exists."
)
@click.version_option(package_name="formicary")
def commands(config: Path | None) -> None:
    """A self-hosted search engine that groups its results."""


def _get_config_path() -> Path | None:
    """Return the value of the global --config option."""
    path: Path | None = click.get_current_context().find_root().params["config"]
    return path


def _open_collection() -> Formicary:
    from formicary.collection import Formicary

    return Formicary.from_config(_get_config_path())


def _open_repaired_collection() -> Formicary:
    """Open the collection and make its index ready for searching, with a progress display."""
    collection = _open_collection()
    with progress.show_progress() as report_progress:
        collection.repair(report_progress)
    return collection


@commands.command()
@_host_option
@_port_option
@click.option("--browser/--no-browser", default=True, help="Open the search page.")
def demo(host: str, port: int, browser: bool) -> None:
    """Crawl the bundled sample site and search it, offline."""
    from formicary.serving import run_demo
    from webui.server import Server

    with closing(Server(host, port)) as server:
        run_demo(server, browser)


@commands.command()
@click.argument("urls", metavar="[URL|DIRECTORY]...", nargs=-1)
@click.option("--accept-removals", is_flag=True, help="Apply a mass removal that was held.")
def crawl(urls: tuple[str, ...], accept_removals: bool) -> None:
    """Crawl or recrawl the sites. A new URL or directory is saved as a site."""
    with progress.show_progress() as report_progress:
        reports = _open_collection().crawl(
            urls,
            report_progress,
            accept_removals=accept_removals,
            on_report=lambda report: output.print_crawl_reports([report]),
        )
    if not reports:
        raise FormicaryError("There is no site to crawl. Give its URL, or list it in config.yaml.")
    if errors := [report.error for report in reports if report.error]:
        raise FormicaryError(" ".join(errors))


@commands.command()
@click.argument("name", metavar="URL")
@click.option("--record", is_flag=True, help="Remove the added record with this id instead.")
def remove(name: str, record: bool) -> None:
    """Delete a site and its pages, or a record."""
    collection = _open_collection()
    with progress.show_progress() as report_progress:
        if record:
            collection.remove_records([name], report_progress)
        else:
            collection.remove_site(name, report_progress)
    output.print_line(f"Removed {name}.")


@commands.command()
@click.argument("files", metavar="FILE...", type=_PATH_TYPE, nargs=-1, required=True)
@_encoding_option
@_columns_option
@click.option(
    "--replace",
    is_flag=True,
    help="Replace records that have the same ids, even those of an unrelated file.",
)
@click.option("--prune", is_flag=True, help="Remove the records that the file no longer has.")
def add(
    files: tuple[Path, ...], encoding: str, columns: dict[str, str], replace: bool, prune: bool
) -> None:
    """Index records from JSON, CSV, Excel, RIS, BibTeX or PubMed files."""
    with progress.show_progress() as report_progress:
        added = _open_collection().add_files(
            files, encoding, report_progress, columns=columns, replace=replace, prune=prune
        )
    if not added.records:
        reason = f" {added.skipped[0]}." if added.skipped else ""
        raise FormicaryError(f"No record could be added.{reason}")
    for line in added.columns:
        output.print_line(line)
    for line in added.skipped:
        output.print_line(f"Skipped {line}", err=True)
    for line in added.notes:
        output.print_line(line)
    replaced_note = f" {added.replaced:,} replaced a stored record."
    repeated_note = f" {added.repeated:,} repeated an earlier row, and replaced it."
    summary = f"Added {added.records:,} records and skipped {len(added.skipped):,}."
    output.print_line(
        summary + replaced_note * bool(added.replaced) + repeated_note * bool(added.repeated)
    )


@commands.command()
@_host_option
@_port_option
def serve(host: str, port: int) -> None:
    """Serve the web UI and the API, and recrawl each site on its schedule."""
    from formicary.serving import run_server
    from webui.server import Server

    with closing(Server(host, port)) as server:
        run_server(server, _get_config_path())


@commands.command(context_settings=_QUERY_CONTEXT_SETTINGS)
@click.argument("query", nargs=-1, callback=_join_query_words)
@_limit_option
@_algorithm_option
@_subclusters_option
@click.option("--offset", default=0, help="How many results to skip.")
@click.option("--topic", default="", metavar="ID", help="Search within this topic, or list it.")
@click.option("--plain", is_flag=True, help="Read the query as plain words, with no syntax.")
@click.option("--as-typed", is_flag=True, help="Do not correct what looks like a typo.")
@_json_option
def search(
    query: str,
    limit: int,
    algorithm: str,
    subclusters: bool,
    offset: int,
    topic: str,
    plain: bool,
    as_typed: bool,
    as_json: bool,
) -> None:
    """Show results and their clusters."""
    if not (query or topic):
        raise FormicaryError("Give a QUERY, or a --topic.")
    response = _open_repaired_collection().search(
        query,
        limit,
        algorithm,
        syntax=not plain,
        subclusters=subclusters,
        correct=not as_typed,
        offset=offset,
        topic=topic,
    )
    if as_json:
        output.print_json(response)
    else:
        output.print_search_results(response, offset)


@commands.command(context_settings=_QUERY_CONTEXT_SETTINGS)
@_query_argument
@_limit_option
@_json_option
def compare(query: str, limit: int, as_json: bool) -> None:
    """Run every algorithm on the same results, and show their agreement."""
    comparison = _open_repaired_collection().compare(query, limit)
    (output.print_json if as_json else output.print_comparison)(comparison)


@commands.command()
@click.argument("file", type=_PATH_TYPE)
@click.option("--query", default="", help="The query that gave these results.")
@_algorithm_option
@_subclusters_option
@_encoding_option
@_columns_option
@click.option("--csv", type=_PATH_TYPE, metavar="FILE", help="Write each document's clusters here.")
@click.option("--html", type=_PATH_TYPE, metavar="FILE", help="Write a page with their map here.")
@_json_option
def cluster(
    file: Path,
    query: str,
    algorithm: str,
    subclusters: bool,
    encoding: str,
    columns: dict[str, str],
    csv: Path | None,
    html: Path | None,
    as_json: bool,
) -> None:
    """Cluster a file of results or records, of any size. Needs no index."""
    from formicary import cluster_api
    from indexer.extract.records.columns import Columns

    for output_path in filter(None, (csv, html)):
        output.check_writable(output_path, file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to clean up temporary files
    engine, column_roles = _open_collection().engine, Columns(columns)
    method = engine.settings.build_method(algorithm)
    with progress.show_progress() as report_progress:
        documents = cluster_api.read_documents(file, encoding, column_roles, report_progress)
        result = cluster_api.cluster(
            documents,
            query,
            method.name,
            parameters=method.values,
            subclusters=subclusters or len(documents) > cluster_api.MAX_RESULT_SET_SIZE,
            model=engine.model,
            progress=report_progress,
        )
    output.print_line(f"{file}: {column_roles.format_roles()}", err=True)
    if as_json:
        output.print_json(result)
    else:
        titles = [document.title or document.snippet or "" for document in documents]
        output.print_clusters(result.clusters, result.other, titles)
    if csv or html:
        from webui import exports

        if csv:
            output.write_file(csv, exports.export_clusters_csv(result, documents))
        if html:
            output.write_file(html, exports.export_clusters_html(result, documents, file.name))


@commands.command()
@_json_option
def topics(as_json: bool) -> None:
    """Show the topics of the whole collection."""
    (output.print_json if as_json else output.print_topics)(_open_repaired_collection().topics())


@commands.command()
@click.argument("logs", metavar="LOG...", type=_PATH_TYPE, nargs=-1, required=True)
@click.option(
    "--gap",
    default=45.0,
    type=click.FloatRange(0, min_open=True),
    help="Minutes of inactivity that end a session.",
)
@click.option("--algorithm", default="rfc-mde", help="rfc-mde or nerf.")
@_json_option
def profiles(logs: tuple[Path, ...], gap: float, algorithm: str, as_json: bool) -> None:
    """Find visitor profiles in access logs, plain or gzipped. Give - for standard input."""
    with progress.show_progress() as report_progress:
        report = _open_collection().profiles(logs, gap, algorithm, report_progress)
    (output.print_json if as_json else output.print_profiles)(report)


@commands.command()
@click.option(
    "--list",
    "outcome",
    type=click.Choice([outcome.value for outcome in Outcome]),
    help="List the URLs with this outcome in each site's last crawl, with reasons.",
)
@_json_option
def status(outcome: str | None, as_json: bool) -> None:
    """Show what is indexed, and how each site's last crawl went."""
    collection = _open_repaired_collection()
    if outcome:
        log = [
            entry
            for site in collection.sites()
            for entry in collection.crawl_log(site.url, outcome)
        ]
        (output.print_json if as_json else output.print_log)(log)
    else:
        (output.print_json if as_json else output.print_status)(collection.status())


@commands.command()
def reindex() -> None:
    """Rebuild the index from the page store, with the current keep and drop selectors."""
    collection = _open_collection()
    with progress.show_progress() as report_progress:
        collection.reindex(report_progress)
    output.print_line(f"Indexed {collection.status().pages:,} pages.")


@commands.command()
@click.argument("path", type=_PATH_TYPE)
def backup(path: Path) -> None:
    """Copy all that cannot be rebuilt to the new directory PATH, even during a crawl."""
    with progress.show_progress() as report_progress:
        _open_collection().backup(path, report_progress)
    output.print_line(
        f"Wrote a backup to {path}. To restore it, copy it to where the data directory was."
    )


def main() -> None:
    """Run the command line, and print any expected error as one line on standard error."""
    # The matrices are small, so BLAS threads would only compete with the server's workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    output.install_log_handler()
    try:
        commands.main(prog_name="formicary", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _exit_with_error(error.format_message(), error.exit_code)
    except FormicaryError as error:
        _exit_with_error(str(error), 1)
    except click.Abort:
        _exit_with_error("Interrupted. What was stored is kept, and the next run resumes.", 130)


def _exit_with_error(message: str, exit_code: int) -> None:
    output.print_line(f"Error: {message}", err=True)
    sys.exit(exit_code)
