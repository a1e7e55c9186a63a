"""The admin's Profiles page, which shows the latest analysis of access logs."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from flask import Blueprint, Response, abort, render_template

from indexer.util.errors import FormicaryError
from indexer.util.urls import get_url_host
from search.backends.base import EmptyIndexError, SearchBackend
from weblogs.filters import normalize_page_path
from weblogs.report import Profile, Report
from webui.access import AccessControl
from webui.api.routes import make_json_response

_MIN_PATH_COVERAGE = 0.3  # fraction of the logged paths that the logged host must have indexed


def create_blueprint(access: AccessControl, engine: SearchBackend, report_path: Path) -> Blueprint:
    """Create the blueprint for /profiles and /api/profiles, which read `report_path`."""
    blueprint = Blueprint("profiles", __name__)
    blueprint.before_request(access.require_admin)

    @blueprint.get("/profiles")
    def show_page() -> str:
        if not report_path.exists():
            return render_template("profiles.html", report=None)
        report = _load_report(report_path)
        created_at = report_path.stat().st_mtime
        strong_profiles = [profile for profile in report.profiles if not profile.spurious]
        page_titles = _collect_page_titles(engine, report)
        return render_template(
            "profiles.html",
            report=report,
            created_at=created_at,
            page_titles=page_titles,
            profile_names=_build_profile_names(strong_profiles, page_titles),
        )

    @blueprint.get("/api/profiles")
    def get_report_json() -> Response:
        if not report_path.exists():
            abort(404, "No logs have been analysed yet. Run `formicary profiles LOG`.")
        return make_json_response(_load_report(report_path))

    return blueprint


def _load_report(path: Path) -> Report:
    """Load the report at `path`, or raise FormicaryError if it is unreadable."""
    try:
        return Report.from_file(path)
    except (OSError, ValueError) as error:
        raise FormicaryError(
            f"The saved profiles cannot be read ({error}). Run `formicary profiles LOG` again."
        ) from None


def _collect_page_titles(engine: SearchBackend, report: Report) -> dict[str, str]:
    """Return the titles of the indexed pages, keyed by host and path.

    If one host alone has the best coverage of the paths in `report`, it is assumed to be the logged
    host, and its titles are also keyed by path alone.
    """
    titles_by_host = defaultdict[str, dict[str, str]](dict)
    with suppress(EmptyIndexError):
        for url, title in engine.list_titles():
            titles_by_host[get_url_host(url).removeprefix("www.")][normalize_page_path(url)] = title
    titles = {
        host + path: title
        for host, title_by_path in titles_by_host.items()
        for path, title in title_by_path.items()
    }
    # Every site has the path "/", so it does not identify a host.
    logged_paths = {entry.url for profile in report.profiles for entry in profile.urls} - {"/"}
    coverage_by_host = {
        host: len(logged_paths & title_by_path.keys()) / max(len(logged_paths), 1)
        for host, title_by_path in titles_by_host.items()
    }
    threshold = max([_MIN_PATH_COVERAGE, *coverage_by_host.values()])
    best_hosts = [host for host, coverage in coverage_by_host.items() if coverage >= threshold]
    return titles | (titles_by_host[best_hosts[0]] if len(best_hosts) == 1 else {})


def _build_profile_names(profiles: list[Profile], page_titles: dict[str, str]) -> list[str]:
    """Name each profile by its top page, adding further pages until the name is unique."""
    names: list[str] = []
    for number, profile in enumerate(profiles, 1):
        titles = list(
            dict.fromkeys(page_titles.get(entry.url) or entry.url for entry in profile.urls)
        )
        candidates = (" + ".join(titles[:count]) for count in range(1, len(titles) + 1))
        unused_names = (name for name in candidates if name not in names)
        names.append(next(unused_names, f"{titles[0]} ({number})"))
    return names
