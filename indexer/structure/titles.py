"""Removes site names and page numbers from page titles."""

import re
from collections import Counter
from collections.abc import Mapping

_SEPARATOR = r" (?:[-–—|·•»›«:]|::) "
# In each pattern, group 1 is the affix to remove from a title, and group 2 is the name in it.
_PATTERNS = (
    re.compile(rf".+({_SEPARATOR}(.+))"),
    re.compile(r".+?( \(((?:[^()]|\([^()]*\))++)\))"),
    re.compile(r".+(: (.+))"),
    re.compile(rf"((.+?){_SEPARATOR}).+"),
)
_HOME = "Home(?: ?page)?"
_HOME_PAGE_AFFIX = re.compile(
    rf"^(Welcome to (the )?|{_HOME}{_SEPARATOR})|( Home ?page|{_SEPARATOR}{_HOME}|!)$", re.I
)
_PAGE_NUMBER = re.compile(r"\W+[Pp]age \d+.*|\s?[-–—|·,(]\s?(?:\w+ )?\d+(?:\W+\w*\W*\d+)?\)?$")
_MIN_PAGES, _MIN_SHARE = 3, 0.3
_MIN_SITE_NAME_SHARE = 0.7  # a name on fewer pages is that of a section
_MAX_AFFIXES = 3


def extract_site_name(home_title: str) -> str:
    """Return the site name in `home_title`: "Acme" for "Welcome to Acme" or "Acme Home Page"."""
    return _HOME_PAGE_AFFIX.sub("", home_title) or home_title


def strip_page_number(title: str) -> str:
    """Return `title` without a page number, as in "News Page 2" or "News (Seite 2 von 9)"."""
    return _PAGE_NUMBER.sub("", title)


def split_titles(titles: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """Remove frequent affixes from `titles`, such as "Acme" in "Prices | Acme" or "Acme | Prices".

    Return the shortened titles by URL, and the name that was removed from most of them, or "".
    """
    short_titles, min_count = dict(titles), max(_MIN_PAGES, _MIN_SHARE * len(titles))
    name_counts = Counter[str]()
    for pattern in _PATTERNS:
        for _ in range(_MAX_AFFIXES):
            matches = {
                url: match
                for url, title in short_titles.items()
                if (match := pattern.fullmatch(title))
            }
            counts = Counter(match[1] for match in matches.values())
            common = {url: match for url, match in matches.items() if counts[match[1]] >= min_count}
            if not common:
                break
            name_counts.update(match[2] for match in common.values())
            short_titles |= {
                url: match[0][: match.start(1)] + match[0][match.end(1) :]
                for url, match in common.items()
            }
    site_names = (
        name
        for name, count in name_counts.most_common()
        if count >= _MIN_SITE_NAME_SHARE * len(titles)
    )
    return short_titles, next(site_names, "")
