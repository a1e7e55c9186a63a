"""The routes of the JSON API, other than the admin's."""

import msgspec
from flask import Blueprint, Response, request

from search.clusters.comparison import compare_methods
from search.clusters.external import ClusterRequest
from search.request import Request
from search.responses import Suggestions
from webui.api import bodies
from webui.api.compare_arguments import Choice
from webui.api.csv_export import export_results_csv
from webui.api.openapi import build_openapi_document
from webui.arguments import get_prefixed_arguments, parse_arguments, parse_search_request
from webui.backend import Backend
from webui.query_counting import count_query


def make_json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def make_csv_response(body: bytes, file_stem: str) -> Response:
    """Return `body` as an attachment whose name is `file_stem` with the extension .csv."""
    headers = {"Content-Disposition": f"attachment; filename={file_stem}.csv"}
    return Response(body, headers=headers, mimetype="text/csv")


def create_blueprint(backend: Backend) -> Blueprint:
    """Create the blueprint for the search, suggest, compare, topics and cluster endpoints."""
    blueprint = Blueprint("api", __name__, url_prefix="/api")
    engine = backend.engine

    @blueprint.get("/search")
    def get_results() -> Response:
        search_request = parse_search_request()
        response = engine.run_search(search_request, get_prefixed_arguments("p."))
        is_new = search_request.is_first_page and not search_request.prefix
        count_query(backend, search_request.q, response.corrected, response.total, is_new)
        return make_json_response(response)

    @blueprint.get("/search.csv")
    def get_results_csv() -> Response:
        search_request = parse_search_request()
        cluster_label = search_request.cluster
        search_request = msgspec.structs.replace(search_request, subclusters=bool(cluster_label))
        response = engine.run_search(search_request, get_prefixed_arguments("p."))
        body = export_results_csv(response, search_request.offset, cluster_label)
        return make_csv_response(body, "results")

    @blueprint.get("/suggest")
    def get_suggestions() -> Response:
        return make_json_response(Suggestions(engine.suggest_queries(parse_arguments(Request))))

    @blueprint.get("/compare")
    def get_comparison() -> Response:
        arguments = parse_arguments(Choice)
        hits = engine.find_hits(Request(arguments.q, arguments.limit))
        comparison, _ = compare_methods(arguments.q, hits, arguments.build_sides(engine.settings))
        return make_json_response(comparison)

    @blueprint.get("/topics")
    def get_topics() -> Response:
        return make_json_response(engine.get_topics())

    @blueprint.get("/openapi.json")
    def get_openapi_document() -> Response:
        return make_json_response(build_openapi_document())

    @blueprint.post("/cluster")
    def cluster_documents() -> Response:
        cluster_request = bodies.decode_json(request.get_data(cache=False), ClusterRequest)
        return make_json_response(cluster_request.cluster_documents(engine.model or ""))

    return blueprint
