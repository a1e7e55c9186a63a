"""Recognizes by its name a column that probably holds private data."""

import re
from functools import lru_cache

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# These are private as whole words only: "footnote", "secretary" and "payload" are not.
_PRIVATE_WORDS = (
    # Notes and internal comments, in several languages. A survey's plain "comments" are content.
    "notes? annote annotations? internal private hidden notiz(en)? notas notities",
    "intern(e[nrs]?|[ao]s?)? privat privée?s? privad[ao]s? vertraulich",
    r"(admin|agent|hr|manager|moderator|my|reviewer|staff)\s(comments?|remarks?|memos?)",
    # Secrets and personal identifiers.
    "secrets? tokens? pwd? pass(code|phrase|hash) pin t?otp credentials? contraseña",
    r"(api|access|license|licence|session|ssh|signing)\skeys? mot\sde\spasse user\spass",
    r"ssn social\ssecurity passport (tax|national|ni)\s(id|number) dob birth\s?da(te|y)",
    r"sort\scode date\sof\sbirth",
    r"iban cv[cv] credit\scard card\s(no|number) bank\saccount (account|routing)\s(no|number)",
    # Pay.
    r"pay payroll wages? bonus(es)? compensation remuneration income (hourly|daily|day)\srate",
    "gehalt lohn salaires? salarios? sueldo stipendio",
    # Paths of attached files.
    r"^file$ ^file\s?attachments$ ^local\s?url$ ^bdsk\s?file$",
)
# These are private within a longer word too, as in "basesalary".
_PRIVATE_SUBSTRINGS = (
    "passw(or)?d passwort kennwort salary salaries confidential apikey",
    "(client|api|app)secret (access|api|auth|refresh)token",
    "(internal|private|admin|staff)(note|comm)",
)
_PRIVATE_NAME = re.compile(
    r"\b(?:{})\b|{}".format(
        "|".join(" ".join(_PRIVATE_WORDS).split()), "|".join(" ".join(_PRIVATE_SUBSTRINGS).split())
    )
)
_PUBLISHED_TEXT = re.compile(
    r"\b(?:abstract|release|patch|lecture|tasting|liner|show|public) notes?\b"
)


@lru_cache(1024)
def is_private_column(name: str) -> bool:
    """Return whether `name`, in any letter case and with any separators, suggests private data."""
    words = " ".join(re.findall(r"[^\W\d_]+", _CAMEL_CASE_BOUNDARY.sub(" ", name))).lower()
    return bool(_PRIVATE_NAME.search(_PUBLISHED_TEXT.sub("text", words)))
