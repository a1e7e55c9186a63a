"""The OpenAPI document, generated from the types that the API decodes and encodes."""

from collections import defaultdict
from typing import Any

import msgspec

from clustering.algorithms.parameters import Parameter, get_declared_parameters
from clustering.algorithms.registry import ALGORITHMS
from search.clusters.comparison import Comparison
from search.clusters.external import ClusterRequest
from search.request import Request
from search.responses import Answer, Clusters, Suggestions
from search.topics.tree import Topics
from webui.api.compare_arguments import Choice
from webui.state import FILTER_NAMES

type Schema = dict[str, Any]

_BEARER_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "The admin's or the reader's token. Required while a private site is indexed.",
}
_LOG_SCHEMA = {
    "type": "boolean",
    "description": "Whether to record the query in the query log. By default, a request for the "
    "first page is recorded unless it sets `prefix`",
}


class Error(msgspec.Struct):
    """An error response. `error` is a one-line message that names the cause."""

    error: str


def build_openapi_document() -> dict[str, Any]:
    """Return the OpenAPI 3.1 document that describes the endpoints other than the admin's."""
    _, schemas = msgspec.json.schema_components(
        [Error, Request, Answer, Suggestions, Choice, Comparison, Topics, ClusterRequest, Clusters],
        ref_template="#/components/schemas/{name}",
    )
    request_schemas = schemas[Request.__name__]["properties"]
    parameter_schemas = _build_algorithm_parameter_schemas()
    paths = {
        "/api/search": _describe_get(
            "Ranked results and their clusters",
            request_schemas | {"log": _LOG_SCHEMA} | parameter_schemas,
            Answer,
        ),
        "/api/search.csv": _describe_get(
            "Ranked results and their clusters, as CSV", request_schemas | parameter_schemas, None
        ),
        "/api/suggest": _describe_get(
            "Completions of a query",
            {name: request_schemas[name] for name in ("q", *FILTER_NAMES)},
            Suggestions,
        ),
        "/api/compare": _describe_get(
            "Several clusterings of the same results",
            schemas[Choice.__name__]["properties"],
            Comparison,
        ),
        "/api/topics": _describe_get("The collection's topic tree", {}, Topics),
        "/api/cluster": {
            "post": _describe_operation("Cluster any documents", Clusters)
            | {"requestBody": {"required": True, "content": _describe_content(ClusterRequest)}}
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Formicary", "version": "1"},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"bearerAuth": _BEARER_SCHEME}},
    }


def _build_algorithm_parameter_schemas() -> dict[str, Schema]:
    """Return the schema of each `p.NAME` argument, merged over the algorithms that declare it."""
    declarations = defaultdict[str, dict[str, Parameter]](dict)
    for algorithm_name, algorithm in ALGORITHMS.items():
        for parameter in get_declared_parameters(algorithm.parameters):
            declarations[f"p.{parameter.name}"][algorithm_name] = parameter
    return {name: _merge_declarations(by_algorithm) for name, by_algorithm in declarations.items()}


def _merge_declarations(parameter_by_algorithm: dict[str, Parameter]) -> Schema:
    """Return a schema that covers every algorithm's range and description of one parameter."""
    parameters = parameter_by_algorithm.values()
    algorithms_by_description = defaultdict[str, list[str]](list)
    for algorithm_name, parameter in parameter_by_algorithm.items():
        algorithms_by_description[parameter.description].append(algorithm_name)
    return {
        "type": "integer" if all(parameter.whole for parameter in parameters) else "number",
        "minimum": min(parameter.least for parameter in parameters),
        "maximum": max(parameter.most for parameter in parameters),
        "description": " ".join(
            f"{description} ({', '.join(algorithm_names)})."
            for description, algorithm_names in algorithms_by_description.items()
        ),
    }


def _describe_get(
    summary: str, argument_schemas: dict[str, Schema], response_type: type | None
) -> dict[str, Any]:
    """Return the path item of a GET operation that reads the index, and so may need a token."""
    operation = _describe_operation(summary, response_type)
    operation["responses"]["503"] = {
        "description": "OpenSearch is unavailable",
        "content": _describe_content(Error),
    }
    operation["security"] = [{}, {"bearerAuth": []}]  # {} makes authentication optional
    operation["parameters"] = [
        {"name": name, "in": "query", "schema": schema} for name, schema in argument_schemas.items()
    ]
    return {"get": operation}


def _describe_operation(summary: str, response_type: type | None) -> dict[str, Any]:
    """Return an operation object with `summary`, and the responses for status 200 and 4XX."""
    return {
        "summary": summary,
        "responses": {
            "200": {"description": summary, "content": _describe_content(response_type)},
            "4XX": {"description": "The request was rejected", "content": _describe_content(Error)},
        },
    }


def _describe_content(body_type: type | None) -> dict[str, Any]:
    """Return the content object for JSON of `body_type`, or for CSV if that is None."""
    if body_type is None:
        return {"text/csv": {"schema": {"type": "string"}}}
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{body_type.__name__}"}}}


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(build_openapi_document())).decode())
