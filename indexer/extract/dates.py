"""Parses the dates in document metadata."""

from datetime import datetime


def parse_first_date(*candidates: object) -> str:
    """Return the first of `candidates` that is an ISO 8601 date or time as YYYY-MM-DD, or ""."""
    for candidate in candidates:
        try:
            return datetime.fromisoformat(str(candidate).strip()[:10]).date().isoformat()
        except ValueError:
            continue
    return ""
