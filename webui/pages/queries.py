"""The admin's Queries page, which reports on the query log."""

from typing import Annotated

import msgspec
from flask import Blueprint, Response, render_template
from msgspec import Meta

from webui.access import AccessControl
from webui.api.csv_export import encode_csv
from webui.api.routes import make_csv_response, make_json_response
from webui.arguments import parse_arguments
from webui.backend import Backend
from webui.query_log import RETENTION_DAYS

PERIOD_LABELS = {1: "Today", 7: "7 days", 30: "30 days", RETENTION_DAYS: f"{RETENTION_DAYS} days"}
_MAX_HTML_ROWS, _MAX_JSON_ROWS, _MAX_CSV_ROWS = 50, 1_000, 100_000


class ReportArguments(msgspec.Struct, frozen=True):
    days: Annotated[int, Meta(ge=1, le=RETENTION_DAYS)] = 30


def create_blueprint(access: AccessControl, backend: Backend) -> Blueprint:
    """Create the blueprint for /queries, /api/queries and /api/queries.csv."""
    blueprint = Blueprint("queries", __name__)
    blueprint.before_request(access.require_admin)

    @blueprint.get("/queries")
    def show_page() -> str:
        day_count = parse_arguments(ReportArguments).days
        return render_template(
            "queries.html",
            report=backend.query_log.build_report(day_count, _MAX_HTML_ROWS),
            day_count=day_count,
            period_labels=PERIOD_LABELS,
            is_log_enabled=backend.web.query_log,
        )

    @blueprint.get("/api/queries")
    def get_report_json() -> Response:
        day_count = parse_arguments(ReportArguments).days
        return make_json_response(backend.query_log.build_report(day_count, _MAX_JSON_ROWS))

    @blueprint.get("/api/queries.csv")
    def get_report_csv() -> Response:
        report = backend.query_log.build_report(
            parse_arguments(ReportArguments).days, _MAX_CSV_ROWS
        )
        no_result_counts = {entry.query: entry.count for entry in report.no_results}
        # Reversed, so that a query's most frequent correction overwrites the others.
        corrections = {entry.query: entry.corrected for entry in reversed(report.corrected)}
        rows = (
            [
                entry.query,
                entry.count,
                no_result_counts.get(entry.query, 0),
                corrections.get(entry.query, ""),
            ]
            for entry in report.top
        )
        return make_csv_response(
            encode_csv(["query", "count", "no_results", "corrected"], rows), "queries"
        )

    return blueprint
