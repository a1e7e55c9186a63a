"""The `web` section of the configuration."""

from typing import Annotated

import msgspec
from msgspec import Meta

from indexer.util.urls import get_url_origin

MAX_BODY_BYTES, MAX_HEADER_BYTES = 50_000_000, 64_000


class WebSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: Annotated[str, Meta(description="The title of the pages", min_length=1)] = "Formicary"
    hosts: Annotated[tuple[str, ...], Meta(description="Allowed names in the Host header")] = ()
    origins: Annotated[tuple[str, ...], Meta(description="Additional CORS origins")] = ()
    query_log: Annotated[bool, Meta(description="Whether queries are logged")] = True

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "origins", tuple(map(_normalize_origin, self.origins)))


def _normalize_origin(origin: str) -> str:
    """Return `origin` as in an Origin header, defaulting to https. Raise ValueError if invalid."""
    if origin == "*":
        return origin
    url = origin if "://" in origin else f"https://{origin}"
    if "*" in origin or not (normalized := get_url_origin(url)):
        raise ValueError(f"{origin!r} is not an origin, such as https://www.example.org")
    return normalized
