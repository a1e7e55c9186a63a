"""The exceptions that are reported to the user without a traceback."""

from pathlib import Path


class FormicaryError(Exception):
    """An error whose one-line message names the cause, so that no traceback is needed."""


class FieldsError(FormicaryError):
    """A form failed validation. `field_errors` maps each invalid field's name to a message."""

    def __init__(self, field_errors: dict[str, str]) -> None:
        super().__init__(" ".join(field_errors.values()))
        self.field_errors = field_errors


class UnavailableError(FormicaryError):
    """A server that Formicary depends on is unreachable, or returned an incomplete response."""


class OutdatedIndexError(FormicaryError):
    """The index is unusable, and must be rebuilt from the page store."""


class DamagedIndexError(OutdatedIndexError):
    def __init__(self, directory: Path, cause: Exception) -> None:
        super().__init__(f"The index in {directory} is damaged ({cause}). Run `formicary reindex`.")
