"""Errors that end a site's crawl early. None of them removes the site's stored pages."""

from indexer.util.errors import FormicaryError


class StoppedError(FormicaryError):
    """A user stopped the crawl, so it is not retried before the next scheduled crawl."""


class SiteNotFoundError(FormicaryError):
    """The server is unreachable, or nothing exists at the seed URL."""


class SeedError(FormicaryError):
    """The server responds, but the seed URL no longer leads to a page of the site."""


class CredentialsError(FormicaryError):
    """The site rejects the credentials. Further attempts could lock the account."""


class PauseError(FormicaryError):
    """The server is unavailable for longer than a crawl waits. It requested `seconds` of pause."""

    def __init__(self, seconds: float, message: str = "") -> None:
        super().__init__(message or f"the server asks for a pause of {seconds:,.0f} s")
        self.seconds = seconds
