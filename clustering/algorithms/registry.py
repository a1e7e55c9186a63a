"""The algorithms by name. To add one, write a module and add an entry to ALGORITHMS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from clustering.algorithms.asm import AsmParameters, fit_asm
from clustering.algorithms.hybrid import HybridParameters, fit_hybrid
from clustering.algorithms.kmeans import KMeansParameters, fit_kmeans
from clustering.algorithms.nerf import NerfParameters, fit_nerf
from clustering.algorithms.parameters import get_declared_parameters
from clustering.algorithms.rfc_mde import RfcMdeParameters, fit_rfc_mde
from clustering.partition import Array, Partition

DEFAULT_ALGORITHM = "hybrid"


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's display title, its function, and the Struct type of its parameters."""

    title: str
    fit: Callable[[Array, Any], Partition]
    parameters: type[msgspec.Struct]


ALGORITHMS = {
    "hybrid": Algorithm("Ants, then RFC-MDE", fit_hybrid, HybridParameters),
    "asm": Algorithm("Ants (ASM)", fit_asm, AsmParameters),
    "rfc-mde": Algorithm("RFC-MDE", fit_rfc_mde, RfcMdeParameters),
    "nerf": Algorithm("NERF", fit_nerf, NerfParameters),
    "kmeans": Algorithm("k-means", fit_kmeans, KMeansParameters),
}


@dataclass(frozen=True)
class Method:
    """An algorithm's name together with validated values for its parameters."""

    name: str
    parameters: msgspec.Struct

    @classmethod
    def from_name(cls, name: str, values: Mapping[str, object] | None = None) -> Method:
        """Return the algorithm `name`, with `values` overriding its default parameters.

        Raise ValueError for an unknown algorithm or parameter, or for an invalid value.
        """
        if name not in ALGORITHMS:
            raise ValueError(f"Unknown algorithm {name!r}: choose from {', '.join(ALGORITHMS)}.")
        specs = {spec.name: spec for spec in get_declared_parameters(ALGORITHMS[name].parameters)}
        parsed = {}
        for key, raw_value in (values or {}).items():
            if key not in specs:
                raise ValueError(f"{name} has no parameter `{key}`: it has {', '.join(specs)}.")
            try:
                parsed[key] = specs[key].parse_value(raw_value)
            except ValueError as error:
                raise ValueError(f"Bad parameter for {name}: `{key}` {error}.") from None
        try:
            return cls(name, ALGORITHMS[name].parameters(**parsed))
        except ValueError as error:
            raise ValueError(f"Bad parameter for {name}: {error}.") from None

    @property
    def values(self) -> dict[str, float]:
        return msgspec.structs.asdict(self.parameters)

    def fit_partition(self, distances: Array) -> Partition:
        """Cluster the (n_items, n_items) `distances`."""
        return ALGORITHMS[self.name].fit(distances, self.parameters)
