"""Parses the current request's query string into typed values."""

import msgspec
from flask import request

from indexer.util.errors import FormicaryError
from search.request import Request


def parse_arguments[T: msgspec.Struct](struct_type: type[T]) -> T:
    """Convert the query string to `struct_type`, or raise FormicaryError for an invalid value.

    An empty argument, which a blank form field sends, is treated as absent.
    """
    arguments = {name: value for name, value in request.args.items() if value}
    try:
        return msgspec.convert(arguments, struct_type, strict=False)
    except msgspec.ValidationError as error:
        reason, _, field_name = str(error).partition(" - at `$.")
        prefix = f"Bad value for `{field_name}: " if field_name else ""
        raise FormicaryError(f"{prefix}{reason}.") from None


def resolve_language(language: str) -> str:
    """Return the primary subtag of `language`, or of Accept-Language if `language` is empty."""
    return (language or request.accept_languages.best or "").lower().partition("-")[0]


def parse_search_request() -> Request:
    """Parse the query string as a search request, whose language defaults to Accept-Language."""
    search_request = parse_arguments(Request)
    language = resolve_language(search_request.language)
    return msgspec.structs.replace(search_request, language=language)


def get_prefixed_arguments(prefix: str) -> dict[str, str]:
    """Return the non-empty arguments whose names start with `prefix`, without that prefix."""
    return {
        name.removeprefix(prefix): value
        for name, value in request.args.items()
        if name.startswith(prefix) and value
    }
