import csv
import json
from pathlib import Path
from urllib.request import urlopen
from xml.etree import ElementTree

import jsonschema
import pytest
from openapi_spec_validator import validate

from tests.servers import fetch_url
from webui.api.openapi import build_openapi_document
from webui.settings import MAX_BODY_BYTES


@pytest.fixture
def send_request(site):
    def fetch_path(path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return fetch_url(site.url + path, data, headers)

    return fetch_path


def test_each_search_result_is_in_a_cluster_or_in_other(send_request):
    response = send_request("api/search?q=mouse+crane&limit=30&algorithm=asm").json()
    assert (response["query"], response["total"], len(response["results"])) == (
        "mouse crane",
        47,
        30,
    )
    clustered_indices = {
        member["index"] for cluster in response["clusters"] for member in cluster["members"]
    }
    assert sorted([*clustered_indices, *response["other"]]) == list(range(30))


def test_documents_are_clustered_with_an_empty_index(serving, tmp_path):
    documents = [{"title": title} for title in ("red fox den", "red fox cub", "blue whale")]
    with serving(tmp_path) as server:
        body = json.dumps({"documents": documents}).encode()
        response = json.load(urlopen(f"{server.url}api/cluster", body))
    assert ([cluster["label"] for cluster in response["clusters"]], response["other"]) == (
        ["Red fox"],
        [2],
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("api/search?q=a&limit=100000", None, 400, "2,000"),
        ("api/search?q=a&limit=ten", None, 400, "`limit`"),
        ("api/search?q=a&algorithm=lingo", None, 400, "Unknown algorithm"),
        ("api/search?q=a&p.sd1=9", None, 400, "sd1"),
        ("api/search", None, 400, "empty"),
        ("api/nothing", None, 404, "not found"),
        ("api/cluster", None, 405, "not allowed"),
        ("api/cluster", b"{", 400, "truncated"),
        ("api/cluster", b'{"documents": [{"title": "\xff"}]}', 400, "Bad request body"),
        ("api/cluster", {}, 400, "`documents`"),
        ("api/cluster", {"documents": [{"title": 1}]}, 400, "documents[0].title"),
        ("api/cluster", {"documents": [{}] * 2001}, 400, "2,000"),
    ],
)
def test_a_bad_request_gets_a_json_error_with_the_cause(send_request, path, body, status, cause):
    response = send_request(path, body)
    assert response.status == status
    assert cause in response.json()["error"]


def test_an_oversized_body_is_refused_before_it_is_sent(send_request):
    response = send_request("api/cluster", b"{", {"Content-Length": str(MAX_BODY_BYTES + 1)})
    assert (response.status, "50,000,000" in response.json()["error"]) == (413, True)


def test_no_exported_cell_is_a_formula(send_request):
    rows = csv.reader(send_request("api/search.csv?q=wombat").body.decode("utf-8-sig").splitlines())
    cells = [cell for row in rows for cell in row]
    assert "'=cmd|' /C calc'!A0 wombat" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("path", ["", "?q=mouse", "missing", "api/search?q=mouse"])
def test_every_response_has_a_strict_content_security_policy(send_request, path):
    policy = send_request(path).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_opensearch_description_has_the_search_url_template(send_request, site):
    template = (
        ElementTree.fromstring(send_request("opensearch.xml").body).find("{*}Url").get("template")
    )
    assert template == site.url + "?q={searchTerms}"


def test_openapi_document_is_valid_up_to_date_and_matches_the_responses(send_request):
    document = send_request("api/openapi.json").json()
    validate(document)
    assert document == json.loads((Path(__file__).parents[3] / "docs" / "openapi.json").read_text())
    for path, operations in document["paths"].items():
        ((method, operation),) = operations.items()
        body = {"documents": [{"title": "fox"}] * 3} if method == "post" else None
        response = send_request(f"{path[1:]}?q=mouse", body)
        content = operation["responses"]["200"]["content"][response.headers.get_content_type()]
        if "$ref" in content["schema"]:
            jsonschema.validate(response.json(), document | content["schema"])


def test_openapi_document_declares_authentication_errors_and_extra_arguments():
    document = build_openapi_document()
    search, suggest = (document["paths"][path]["get"] for path in ("/api/search", "/api/suggest"))
    schemas = {argument["name"]: argument["schema"] for argument in search["parameters"]}
    assert [schemas[name]["type"] for name in ("log", "p.seed", "p.sd1")] == [
        "boolean",
        "integer",
        "number",
    ]
    suggest_names = {argument["name"] for argument in suggest["parameters"]}
    assert suggest_names == {"q", "site", "lang", "filetype", "topic"}
    assert "503" in search["responses"]
    assert search["security"] == [{}, {"bearerAuth": []}]
    assert document["components"]["securitySchemes"]["bearerAuth"]["scheme"] == "bearer"
    assert "security" not in document["paths"]["/api/cluster"]["post"]
