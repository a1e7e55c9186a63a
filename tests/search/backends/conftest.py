import uuid

import pytest

from formicary import Formicary
from formicary.config import Config
from indexer.settings import IndexSettings


@pytest.fixture(params=["whoosh", pytest.param("opensearch", marks=pytest.mark.process)])
def collection(request, tmp_path):
    index = IndexSettings()
    if request.param == "opensearch":
        index = IndexSettings(
            "opensearch", url=request.getfixturevalue("opensearch"), name=uuid.uuid4().hex
        )
    return Formicary(tmp_path / "data", Config(index=index))
