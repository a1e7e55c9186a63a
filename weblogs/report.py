"""The result of a log analysis, in Python and as JSON. It contains no client addresses."""

import os
from pathlib import Path

import msgspec


class WeightedUrl(msgspec.Struct):
    """A URL of a profile.

    `weight` is the share of the profile's sessions that visit it (eq. 11).
    """

    url: str
    weight: float


class Profile(msgspec.Struct):
    """A cluster of similar sessions.

    `size` counts its sessions, and `core` those with a high robust weight. `intra_distance` is the
    mean squared distance among its sessions, and `inter_distance` that to the sessions of the
    nearest other profile. A `spurious` profile is too small or too diffuse to be reliable.
    """

    size: int
    core: int
    intra_distance: float
    inter_distance: float | None
    spurious: bool
    urls: list[WeightedUrl]


class Association(msgspec.Struct):
    """Two URLs of one profile, and the number of `sessions` that visit both.

    `lift` is the ratio of that number to the number expected if the URLs were independent.
    """

    urls: tuple[str, str]
    sessions: int
    lift: float


class Report(msgspec.Struct):
    """The profiles found in access logs. `mean_distance` is over all pairs of sessions."""

    sessions: int
    skipped: dict[str, int]
    profiles: list[Profile]
    associations: list[Association]
    algorithm: str
    mean_distance: float
    without_agent: int = 0  # page views without a user agent, among which bots cannot be detected
    logs: list[str] = []  # the files' names
    first_day: str = ""  # of the page views, in UTC
    last_day: str = ""

    def write_file(self, path: Path) -> None:
        """Write the report to `path` as JSON, replacing any existing file atomically."""
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(f".{os.getpid()}.new")
        temporary_path.write_bytes(msgspec.json.encode(self))
        temporary_path.replace(path)

    @classmethod
    def from_file(cls, path: Path) -> Report:
        return msgspec.json.decode(path.read_bytes(), type=cls)
