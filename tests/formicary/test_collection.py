import inspect

import msgspec
import pytest

from formicary import Formicary
from search.request import Request

POSITIONAL_FIELDS = ("q", "limit", "algorithm")
KEYWORD_DEFAULTS = {
    field.name: field.default
    for field in msgspec.structs.fields(Request)
    if field.name not in POSITIONAL_FIELDS
}


def test_search_has_a_keyword_parameter_with_the_same_default_for_each_request_field():
    assert Formicary.search.__kwdefaults__ == KEYWORD_DEFAULTS | {"parameters": None}


@pytest.mark.parametrize("name", list(inspect.signature(Formicary.search).parameters)[1:])
def test_search_documents_each_parameter(name):
    assert f"\n{name} : " in inspect.getdoc(Formicary.search)
