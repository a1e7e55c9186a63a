"""Parses one access log line, in Common or Combined Log Format, W3C format or JSON."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec

#: Client, forwarded-for, seconds since the epoch, method, host, target, status and user agent.
type Request = tuple[str, str, float, str, str, str, int, str]

_QUOTED = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"'
_COMMON_LOG_LINE = re.compile(
    r"(?:(\S++) )??(\S++)(?:(?<=,)(?: \S++(?<=,))*+ \S++)? \S++ \S++ \[([^]]{20,35}+)\] "
    rf"{_QUOTED} (\d{{3}}) \S++(?: {_QUOTED} {_QUOTED}(.*))?"
)
# The user name is not quoted, so its spaces would shift the fields. It follows the identd dash.
_NAME_WITH_SPACES = re.compile(r'^([^"\[{]{1,500}?) - (?!-)[^\s"\[]++ [^"\[]{1,200}?\[')
_FORWARDED = re.compile(
    # In a later field, an address with a port is that of the upstream server.
    r'(?:(^ ?"|(?i:forwarded[\w-]*|xff)="?)|[ "=])'
    r"\[?((?:\d{1,3}\.){3}\d{1,3}|[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){2,7})"
    r'(?(1)\]?(?::\d+)?)(?=[,"]|\s*$)'
)
_COMMON_TIME = re.compile(r"(\d\d)/(\w{3})/(\d{4}):(\d\d:\d\d:\d\d\S*) ?(\S*)")
# Servers write English month names in any locale, whereas strptime follows the locale.
_MONTHS = {
    name: n for n, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)
}
_W3C_VALUE = re.compile(r'"([^"]*)"(?!\S)|(\S+)')

#: The field names for each part of a request in JSON and W3C logs, in order of preference.
_FIELD_ALIASES = {
    "client": "client_ip remote_ip remote_addr clienthost c-ip clientip client ip",
    "forwarded": "x-forwarded-for http_x_forwarded_for x_forwarded_for request_x-forwarded-for "
    "cs(x-forwarded-for) forwarded_for xff",
    "time": "ts startutc time_iso8601 time_local @timestamp timestamp time msec date",
    "method": "method request_method requestmethod cs-method",
    "host": "x-host-header host http_host server_name requesthost cs-host cs(host)",
    "target": "request_uri requestpath cs-uri-stem cs-uri uri path url",
    "status": "status downstreamstatus sc-status status_code",
    "agent": "user-agent http_user_agent user_agent request_user-agent cs(user-agent) agent",
}


class UnreadableLineError(Exception):
    """A line cannot be parsed. The message is the reason under which it is counted as skipped."""


class LineParser:
    """Parses log lines. It detects each line's format, so one file may mix formats."""

    def __init__(self) -> None:
        self._w3c_fields: list[str] = []

    def __call__(self, line: str) -> Request | None:
        """Return the request in `line`, or None for a blank line or a directive.

        Raise UnreadableLineError if the line cannot be parsed.
        """
        anonymous_line = line if " - - [" in line else _NAME_WITH_SPACES.sub(r"\1 - - [", line)
        if match := _COMMON_LOG_LINE.match(anonymous_line):
            host, client, time, request, status, _, agent, rest = match.groups("")
            method, _, target = request.partition(" ")
            forwarded = _FORWARDED.search(rest) if rest.strip() else None
            target = target.rpartition(" HTTP/")[0] or target
            return (
                client,
                forwarded[2] if forwarded else "",
                parse_timestamp(time),
                method,
                host,
                target,
                int(status),
                agent,
            )
        line = line.strip()
        if line.startswith("{"):
            return _parse_json_line(line)
        if line.lower().startswith("#fields:"):
            self._w3c_fields = line.lower().replace("-local", "").split()[1:]
        elif line and not line.startswith("#"):
            return self._parse_w3c_line(line)
        return None

    def _parse_w3c_line(self, line: str) -> Request:
        """Parse `line` according to the latest #Fields directive."""
        values = (
            line.split("\t")
            if "\t" in line
            else [quoted or bare for quoted, bare in _W3C_VALUE.findall(line)]
        )
        if len(values) != len(self._w3c_fields):
            raise UnreadableLineError("unknown format")
        fields = dict(zip(self._w3c_fields, values, strict=True))
        if not {"date", "time"} <= fields.keys():
            raise UnreadableLineError("no date and time")
        return _build_request(fields | {"time": f"{fields['date']} {fields['time']}"})


def _parse_json_line(line: str) -> Request:
    try:
        fields = msgspec.json.decode(line)
    except msgspec.DecodeError, RecursionError:
        raise UnreadableLineError("unknown format") from None
    request = fields.get("request")
    if isinstance(request, str):  # nginx's "GET / HTTP/1.1"
        fields = dict(zip(("method", "request_uri"), request.split(), strict=False)) | fields
    elif isinstance(request, dict):  # Caddy nests the request, and lists each header's values
        headers = request.get("headers")
        fields = fields | (headers if isinstance(headers, dict) else {}) | request
    return _build_request(fields)


def _build_request(fields: dict[str, Any]) -> Request:
    """Return the request in the named `fields` of a JSON or W3C line."""
    values = [fields.get(name, "") for name in _select_field_names(tuple(fields))]
    client, forwarded, time, method, host, target, status, agent = (
        str(value[0] if isinstance(value, list) and value else value or "") for value in values
    )
    for name, value in (("client address", client), ("date and time", time), ("URL", target)):
        if value in ("", "-"):
            raise UnreadableLineError(f"no {name}")
    if not (status := status or "200").isdecimal() or len(status) != 3:
        raise UnreadableLineError("unknown format")
    return (
        client,
        forwarded,
        parse_timestamp(time),
        method or "GET",
        host,
        target,
        int(status),
        agent,
    )


@lru_cache(100)
def _select_field_names(field_names: tuple[str, ...]) -> list[str]:
    """Return the one of `field_names` to use for each key of _FIELD_ALIASES, or "" if none fits."""
    original_names = {name.lower(): name for name in field_names}
    return [
        next((original_names[alias] for alias in aliases.split() if alias in original_names), "")
        for aliases in _FIELD_ALIASES.values()
    ]


@lru_cache(10_000)
def parse_timestamp(time: str) -> float:
    """Convert a Common Log Format, ISO 8601 or Unix `time` to seconds since the epoch.

    A time without a zone is interpreted as UTC.
    """
    try:
        if match := _COMMON_TIME.fullmatch(time):
            day, month, year, clock, zone = match.groups()
            time = f"{year}-{_MONTHS[month.lower()]:02}-{day}T{clock}{zone}"
        elif time.replace(".", "", 1).isdecimal():
            # A Unix time in milliseconds or a smaller unit has more than ten digits.
            return float(time) / 10.0 ** max(len(time.partition(".")[0]) - 10, 0)
        parsed = datetime.fromisoformat(time)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except ValueError, KeyError, OverflowError:
        raise UnreadableLineError("unreadable time") from None
