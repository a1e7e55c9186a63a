"""Decodes JSON request bodies, with a limit on the memory that decoding can use."""

import re

import msgspec

from indexer.util.errors import FormicaryError

MAX_VALUES = 500_000
_VALUE_DELIMITERS = b",[{"

# Matches MAX_VALUES delimiters outside strings. Each starts a value, which becomes a Python object.
_TOO_MANY_VALUES = re.compile(
    rb'(?:(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]){%d}+' % MAX_VALUES, re.DOTALL
)


def decode_json[T](body: bytes, body_type: type[T]) -> T:
    """Decode `body` as `body_type`. Raise FormicaryError if it is invalid or too large."""
    if sum(map(body.count, _VALUE_DELIMITERS)) >= MAX_VALUES and _TOO_MANY_VALUES.match(body):
        raise FormicaryError(f"A request can have at most {MAX_VALUES:,} JSON values.")
    try:
        return msgspec.json.decode(body, type=body_type)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FormicaryError(f"Bad request body: {error}.") from None
