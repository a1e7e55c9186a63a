"""The `index` and `semantic` sections of the configuration."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Weighting = Literal["pivoted", "tfidf", "bm25"]
HttpUrl = Annotated[str, Meta(pattern=r"^https?://[^/]")]
HttpUrls = Annotated[tuple[HttpUrl, ...], Meta(min_length=1)]


class ExternalIndexFields(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The field names of an OpenSearch index that Formicary did not create."""

    title: str = "title"
    text: str = "text"
    url: str = "url"


class IndexSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    engine: Annotated[
        Literal["whoosh", "opensearch"], Meta(description="Where the index is kept")
    ] = "whoosh"
    weighting: Annotated[Weighting, Meta(description="How Whoosh's words are weighted")] = "pivoted"
    url: Annotated[HttpUrl | HttpUrls, Meta(description="One or more OpenSearch nodes")] = (
        "http://127.0.0.1:9200"
    )
    name: Annotated[
        str, Meta(description="The OpenSearch index", pattern=r"^[a-z0-9][a-z0-9._-]*$")
    ] = "pages"
    fields: Annotated[
        ExternalIndexFields | None, Meta(description="Makes OpenSearch read-only")
    ] = None

    def __post_init__(self) -> None:
        if any("@" in url for url in self.urls):
            raise ValueError("Credentials belong in OPENSEARCH_USERNAME and OPENSEARCH_PASSWORD")

    @property
    def urls(self) -> list[str]:
        return [self.url] if isinstance(self.url, str) else list(self.url)


class SemanticSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    enabled: Annotated[bool, Meta(description="Whether to use a language model")] = False
    model: Annotated[str, Meta(description="A Hugging Face name, or a directory", min_length=1)] = (
        "Xenova/all-MiniLM-L6-v2"
    )

    @property
    def active_model(self) -> str:
        """The name of the embedding model, or "" if semantic mode is disabled."""
        return self.model if self.enabled else ""


class BuildOptions(msgspec.Struct, frozen=True):
    """The options of a local index build. `model` is the embedding model, or "" for none."""

    weighting: Weighting = IndexSettings().weighting
    model: str = ""
