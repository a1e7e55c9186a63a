"""Converts a site's settings to and from the fields of the admin form."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from crawler.settings import Site
from crawler.site_list import parse_site
from indexer.util.errors import FieldsError, FormicaryError

_INTERVAL_ALIASES = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_LIST_FIELDS = ("include", "exclude", "render_hosts")
#: The form's text fields, each with its message for an invalid value ("" uses the parser's).
#: Credentials name the server's environment variables, so only the config file may set them.
_ERROR_BY_FIELD = {
    "name": "A name can have at most 80 characters, and no quotation mark.",
    "recrawl": "Give a time such as 30m, 12h, 1d or 2w, or the word never.",
    "delay": "Give a number of seconds from 0 to 3,600, or leave it empty.",
    "max_pages": "Give a whole number of at least 1.",
    "include": "",
    "exclude": "",
    "keep": "",
    "drop": "",
    "render_hosts": "",
    "base_url": "Give an address that starts with http:// or https://.",
}


def build_form_fields(site: Site) -> dict[str, str]:
    """Return the form's field values for `site`. Lists have one item per line."""
    fields = {"url": site.url}
    for name in _ERROR_BY_FIELD:
        value = getattr(site, name)
        text = f"{value:g}" if isinstance(value, float) else "" if value is None else str(value)
        fields[name] = "\n".join(value) if name in _LIST_FIELDS else text
    return fields | {"private": "on" * (not site.is_public), "render": "on" * site.render}


def parse_form_fields(fields: Mapping[str, str]) -> Site:
    """Return the site that the form's `fields` describe.

    Raise FieldsError, with a message for every invalid field.
    """
    errors, values = {}, dict[str, Any]()
    try:
        url = parse_site(fields.get("url", "")).url
    except FormicaryError as error:
        is_empty = not fields.get("url", "").strip()
        errors["url"] = "Give the site's address." if is_empty else str(error)
        url = "localhost"
    for name, error_message in _ERROR_BY_FIELD.items():
        if not (text := fields.get(name, "").strip()):
            continue
        try:
            value = {name: _parse_field(name, text)}
            msgspec.convert({"url": url} | value, Site, strict=False)
            values |= value
        except ValueError as error:
            errors[name] = error_message or f"{error}."
    if errors:
        raise FieldsError(errors)
    site = msgspec.convert({"url": url} | values, Site, strict=False)
    is_public, render = not fields.get("private"), bool(fields.get("render")) and not site.path
    return replace(site, public=None if is_public == site.is_public else is_public, render=render)


def _parse_field(name: str, text: str) -> object:
    """Convert the `text` of the field `name` to its setting, accepting forms such as "2 days"."""
    if name in _LIST_FIELDS:
        return list(filter(None, map(str.strip, text.splitlines())))
    if name == "recrawl":
        interval = re.sub(r"^(\d+)\s*(?:([shdw])[a-z]*|(m)(?:in[a-z]*)?)$", r"\1\2\3", text.lower())
        return _INTERVAL_ALIASES.get(interval, interval)
    if name == "delay":
        with suppress(ValueError):
            return float(text.replace(",", "."))
    if name in ("keep", "drop"):
        from indexer.extract.html.dom import check_selector  # slow to import

        check_selector(text)
    return re.sub(r"[ ,_]", "", text) if name == "max_pages" else text
