"""Read a published index through memory-mapped arrays."""

from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np

from indexer.analysis.fields import FACETS, FIELDS
from indexer.index.array_store import ArrayStore
from indexer.index.checksums import verify_checksums
from indexer.index.columns import (
    PageColumns,
    PlacementColumns,
    Postings,
    SectionColumns,
    TopicColumns,
)
from indexer.index.manifest import FILE_NAME, Manifest
from indexer.index.term_dictionary import PackedDictionary, TermDictionary
from indexer.index.term_vectors import TermVectors
from indexer.index.token_columns import TokenColumns
from indexer.util.arrays import Array
from indexer.util.errors import DamagedIndexError


class Index:
    """A snapshot of the index, which stays readable after a writer has replaced its files.

    A changed page is indexed under a new page number, and its old number stops being `live`.
    """

    def __init__(self, arrays: ArrayStore, manifest: Manifest) -> None:
        self.manifest = manifest
        #: The directory that Whoosh opens, or None for an in-memory index.
        self.whoosh_path = arrays.path if manifest.build else None
        self._packed_terms = PackedDictionary.from_store(arrays, "term")
        self._packed_words = PackedDictionary.from_store(arrays, "word")
        self.pages = arrays.read_columns("page", PageColumns)
        self.placements = arrays.read_columns("placement", PlacementColumns)
        self.tokens = TokenColumns.from_store(arrays)
        self.sections = arrays.read_columns("section", SectionColumns)
        self.term_vectors = TermVectors.from_store(arrays)
        has_topics = arrays.count_rows("topic_tree") > 0
        self.topics = arrays.read_columns("topic", TopicColumns) if has_topics else None
        self.postings_tiers = [
            arrays.read_columns(tier, Postings)
            for tier in ("built", "recent")
            if arrays.count_rows(f"{tier}_bounds")
        ]

        # These arrays have one row for each page.
        self.live, self.fingerprints = arrays["live"], arrays["fingerprints"]
        self.facets = {facet: arrays[facet] for facet in FACETS}
        self.field_lengths = {field: arrays[f"{field.name}_lengths"] for field in FIELDS}
        self.embeddings = arrays["embeddings"] if manifest.model else np.empty((0, 0), np.float32)
        # In semantic mode, a long page also has a vector for each passage after its first.
        self.passage_pages, self.passage_embeddings = (
            arrays[f"passage_{name}"] if manifest.model else np.empty(0, int)
            for name in ("pages", "embeddings")
        )
        self.removed = np.flatnonzero(~self.live)

    @classmethod
    def open(cls, directory: Path, verify_all: bool = False) -> Index | None:
        """Open the current index in `directory`, or return None if none has been published.

        Raise DamagedIndexError if a file is missing or corrupt. `verify_all` also recomputes the
        checksums of the files whose timestamps are unchanged.
        """
        manifest = None
        # A failure is retried only if a writer has published another manifest in the meantime.
        while (directory / FILE_NAME).exists():
            failed_manifest = manifest
            try:
                manifest = Manifest.read(directory)
                verify_checksums(directory / manifest.build, manifest.checksums, verify_all)
                return cls(ArrayStore(directory / manifest.build, manifest.arrays), manifest)
            except (OSError, ValueError, KeyError, TypeError) as error:
                if manifest == failed_manifest:
                    raise DamagedIndexError(directory, error) from None
        return None

    @cached_property
    def terms(self) -> TermDictionary:
        """The term ID of each stem."""
        return self._packed_terms.unpack_keys()

    @cached_property
    def words(self) -> TermDictionary:
        """The word list: the collection frequency of each unstemmed word."""
        return self._packed_words.unpack_keys()

    def restrict_to_keys(self, page_keys: Array) -> None:
        """Treat the pages whose keys are not in `page_keys` as removed, in this instance only."""
        live = self.live & np.isin(self.pages.keys, page_keys)
        if (live != self.live).any():
            # The topics' labels and keywords may quote the removed pages.
            self.live, self.removed, self.topics = live, np.flatnonzero(~live), None

    def __len__(self) -> int:
        """Return the number of live pages."""
        return len(self.live) - len(self.removed)

    def get_languages(self) -> list[str]:
        """Return the language codes of the live pages, the most frequent first."""
        codes = self.manifest.facets["lang"]
        counts = np.bincount(self.facets["lang"][self.live], minlength=len(codes))
        return [codes[i] for i in np.argsort(-counts, kind="stable").tolist() if counts[i]]

    @cached_property
    def site_names(self) -> dict[str, str]:
        """The display name for each value of the `site` facet.

        A configured name takes precedence over the site's title. A title that two sites share is
        used for neither.
        """
        (live_pages,) = self.live.nonzero()
        ordinals, first_indices = np.unique(self.facets["site"][live_pages], return_index=True)
        sites = [self.manifest.facets["site"][ordinal] for ordinal in ordinals.tolist()]
        paths = self.placements.paths.take(live_pages[first_indices])
        titles = [path.partition("\n")[0] for path in paths]
        title_counts = Counter(map(str.casefold, titles))
        unique_titles = {
            site: title
            for site, title in zip(sites, titles, strict=True)
            if title and title_counts[title.casefold()] == 1
        }
        return unique_titles | self.manifest.site_names

    def get_postings(self, *terms: int) -> list[tuple[Array, Array]]:
        """Return a pair of ascending pages and their weights for each of `terms` in each tier.

        Empty pairs are omitted. The pages include removed ones.
        """
        postings = []
        for term in terms:
            for tier in self.postings_tiers:
                if len(span := tier.bounds[term : term + 2].tolist()) == 2 and span[0] < span[1]:
                    # NumPy would otherwise convert the pages each time that they index an array.
                    pages = tier.pages[span[0] : span[1]].astype(np.intp, copy=False)
                    postings.append((pages, tier.weights[span[0] : span[1]]))
        return postings

    def get_positions(self, term: int) -> Array:
        """Return the ascending tokens that have `term` as their own term or as a variant."""
        slices = self._get_position_slices(term)
        return slices[0] if len(slices) == 1 else np.concatenate(slices)

    def count_positions(self, term: int) -> int:
        """Return the length of `get_positions(term)`, without copying any position."""
        return sum(map(len, self._get_position_slices(term)))

    def _get_position_slices(self, term: int) -> list[Array]:
        return [
            tier.positions[tier.position_bounds[term] : tier.position_bounds[term + 1]]
            for tier in self.postings_tiers
            if term + 1 < len(tier.position_bounds)
        ]

    def get_spellings(self, tokens: Array) -> list[str]:
        """Return the text of each of `tokens`, as it is written in its page."""
        starts = self.pages.text.bounds[self.find_pages(tokens)] + self.tokens.starts[tokens]
        return self.pages.text.decode_spans(starts, starts + self.tokens.lengths[tokens])

    def find_pages(self, tokens: Array) -> Array:
        """Return the page that contains each of `tokens`."""
        return self.pages.end_tokens.searchsorted(tokens, "right")
