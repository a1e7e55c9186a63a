"""The manifest, which describes the current index. Replacing it is the atomic commit."""

from pathlib import Path

import msgspec

from indexer.analysis.languages import ANALYSIS_VERSION
from indexer.index.array_store import ArrayFile
from indexer.index.checksums import Checksum, sync_to_disk
from indexer.settings import BuildOptions, Weighting
from indexer.util.errors import OutdatedIndexError

FORMAT = 14
FILE_NAME = "manifest.json"


class Manifest(msgspec.Struct, kw_only=True):
    """Describes a *build*, a directory made from the whole page store, and its later *updates*."""

    format: int = FORMAT
    analysed_by: str = ANALYSIS_VERSION
    build: str  # the name of the build directory
    updates: int = 0  # the number of updates since the build, and the generation of Whoosh's TOC
    weighting: Weighting
    model: str = ""  # the embedding model, or empty if the pages have no embeddings
    model_digest: str = ""
    languages: list[str] = []  # the candidates for a page that is too short for language detection
    pivot: float = 0.0  # the mean page length at the build
    built_pages: int = 0  # the page count at the build
    private: bool = False  # whether it has pages that only holders of a token may see
    site_names: dict[str, str] = {}  # the configured names, by value of the `site` facet
    checksums: dict[str, Checksum] = {}  # by file name
    facets: dict[str, list[str]] = {}  # each facet's values, which its array refers to by index
    arrays: dict[str, ArrayFile] = {}  # the catalog

    @classmethod
    def read(cls, directory: Path) -> Manifest:
        """Read the manifest in `directory`.

        Raise OSError if it is missing, ValueError if it is corrupt, and OutdatedIndexError if it
        has another format or analysis version.
        """
        try:
            manifest = msgspec.json.decode((directory / FILE_NAME).read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise ValueError(str(error)) from None
        if (manifest.format, manifest.analysed_by) != (FORMAT, ANALYSIS_VERSION):
            raise OutdatedIndexError(
                f"The index in {directory} is from before an upgrade. Run `formicary reindex`."
            )
        return manifest

    @staticmethod
    def read_options(directory: Path) -> BuildOptions:
        """Return the options of the index in `directory`, in any format, or else the defaults."""
        try:
            return msgspec.json.decode((directory / FILE_NAME).read_bytes(), type=BuildOptions)
        except OSError, msgspec.DecodeError, UnicodeError:
            return BuildOptions()

    def has_same_settings(self, other: Manifest) -> bool:
        """Return whether `other` gives a page the same terms, weights, embedding and access."""
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("weighting", "model_digest", "languages", "private")
        )

    def publish(self, directory: Path) -> None:
        """Replace the manifest in `directory` with this one, atomically and durably."""
        temporary_path = directory / f"{FILE_NAME}.new"
        temporary_path.write_bytes(msgspec.json.encode(self))
        sync_to_disk(temporary_path)
        temporary_path.replace(directory / FILE_NAME)
        sync_to_disk(directory)  # This must precede the deletion of the previous index's files.
