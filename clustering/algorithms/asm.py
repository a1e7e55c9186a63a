"""The fuzzy Ants Sleeping Model, ASM (Găceanu's poster, after Chen, Xu and Chen 2004).

Each item is an agent on a toroidal grid. An agent sleeps (keeps its cell) while no other cell would
give it a higher fitness. An active agent moves according to three fuzzy rules. The clusters are the
connected components of neighboring agents when all sleep. The agents of an oversized component
lower their thresholds, so that it splits. docs/clustering.md lists the departures from the poster.
"""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from clustering.algorithms.initialization import Seed
from clustering.distances import compute_relatedness
from clustering.partition import Array, Partition

# Two agents are neighbors if they are at most this many cells apart on each axis.
NEIGHBORHOOD_RADIUS = 1
# The output of the rule for Similar (move closer), Different (far) and VeryDifferent (further).
_RULE_ATTRACTIONS = (1.0, -0.5, -1.0)
# The number of cells that an agent jumps away from Different and from VeryDifferent neighbors.
_JUMP_LENGTHS = (4, 10)
_EPSILON = 1e-3

# An agent's thresholds are the parameters times its own scale, which starts at 1.
_THRESHOLD_DECAY = 0.7
_MIN_THRESHOLD_SCALE = 0.3
# A component of at most this many agents never adapts, whatever the `crowd` parameter is.
_MIN_CROWD_SIZE = 12
# A few agents can move indefinitely, and must not prevent the adaptation.
_MAX_STEPS_BEFORE_ADAPTATION = 15
_MAX_DECAY_PER_RELATEDNESS = 12


class AsmParameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """ASM's parameters. `sd1` to `vd2` are the breakpoints of the fuzzy sets (eq. 4 to 6)."""

    sd1: Annotated[float, Meta(ge=0, le=1, description="Up to this distance, fully Similar")] = 0.3
    sd2: Annotated[float, Meta(ge=0, le=1, description="From here on, not Similar")] = 0.8
    vd1: Annotated[float, Meta(ge=0, le=1, description="Up to here, not VeryDifferent")] = 0.8
    vd2: Annotated[float, Meta(ge=0, le=1, description="From here on, fully VeryDifferent")] = 1.0
    steps: Annotated[int, Meta(ge=1, le=200, description="Maximum number of steps")] = 60
    seed: Seed = 0
    crowd: Annotated[
        float, Meta(ge=0, le=1, description="A cluster above this share of the agents adapts")
    ] = 0.2

    def __post_init__(self) -> None:
        if not (self.sd1 + 1e-6 < self.sd2 <= self.vd1 < self.vd2 - 1e-6):
            raise ValueError(
                "the thresholds must rise from sd1 to sd2, vd1 and vd2, though sd2 may equal vd1"
            )


def fit_asm(distances: Array, parameters: AsmParameters) -> Partition:
    """Cluster (n_items, n_items) `distances` in [0, 1], and return a crisp partition.

    `parameters.sd2` has the largest effect on the size of the clusters.
    """
    colony = _Colony(distances, parameters)
    trajectory = [colony.cells.copy()]
    steps_since_adaptation = 0
    while len(trajectory) <= parameters.steps:
        if has_moved := colony.move_agents() or colony.merge_components():
            trajectory.append(colony.cells.copy())
            steps_since_adaptation += 1
        if not has_moved or steps_since_adaptation == _MAX_STEPS_BEFORE_ADAPTATION:
            steps_since_adaptation = 0
            if not colony.adapt_thresholds() and not has_moved:
                break
    return Partition.from_cluster_ids(
        find_components(colony.compute_adjacency()), np.array(trajectory)
    )


def fuzzify_distances(distances: Array, parameters: AsmParameters) -> tuple[Array, Array, Array]:
    """Return each distance's degree of Similar, Different and VeryDifferent (eq. 4 to 6).

    Each array has the shape of `distances`. The ramps are divided by their width, which the poster
    assumes to be 1.
    """
    similar = np.clip((parameters.sd2 - distances) / (parameters.sd2 - parameters.sd1), 0, 1)
    very_different = np.clip((distances - parameters.vd1) / (parameters.vd2 - parameters.vd1), 0, 1)
    return similar, 1 - similar - very_different, very_different


def compute_grid_size(n_agents: int) -> int:
    """Return the grid's side in cells, large enough that components rarely touch by chance."""
    return int(4 * np.sqrt(n_agents)) + _JUMP_LENGTHS[1]


def find_components(adjacency: Array) -> Array:
    """Return the (n_agents,) lowest agent index in each agent's connected component.

    `adjacency` is a symmetric (n_agents, n_agents) mask whose diagonal is true.
    """
    # SciPy's connected_components is slow to import, and about 20 times slower for 100 agents.
    component_ids = adjacency.argmax(axis=1)
    # Propagate the minimum id. Ids only decrease, so the loop terminates.
    while (adjacency & (component_ids != component_ids[:, None])).any():
        component_ids = np.where(adjacency, component_ids, len(component_ids)).min(axis=1)
    return np.asarray(component_ids)


class _Colony:
    """The state of one ASM run. `cells` has the (n_agents, 2) grid coordinates of the agents."""

    def __init__(self, distances: Array, parameters: AsmParameters) -> None:
        self._distances, self._parameters = distances.astype(np.float32, copy=False), parameters
        self._threshold_scales = np.ones(len(distances), np.float32)
        # If some items are unrelated, a large component is one sense of the query and must not
        # split.
        max_decay = _MAX_DECAY_PER_RELATEDNESS * compute_relatedness(self._distances)
        self._min_threshold_scale = max(1 - max_decay, _MIN_THRESHOLD_SCALE)
        self._apply_rules(self._distances)
        self._agent_indices = np.arange(len(distances))
        self._rng = np.random.default_rng(parameters.seed)
        self._grid_size = compute_grid_size(len(distances))
        offsets = np.abs(np.subtract.outer(np.arange(self._grid_size), np.arange(self._grid_size)))
        self._is_adjacent = np.minimum(offsets, self._grid_size - offsets) <= NEIGHBORHOOD_RADIUS
        self.cells = self._rng.integers(self._grid_size, size=(len(distances), 2))

    def compute_adjacency(self, selection: Array | slice = slice(None)) -> Array:
        """Return an (n_agents, n_selected) mask of the neighbors of the agents in `selection`.

        `selection` is an index array, mask or slice. An agent is its own neighbor.
        """
        (x, y), (selected_x, selected_y) = self.cells.T, self.cells[selection].T
        is_adjacent_x = self._is_adjacent.take(selected_x, axis=1)
        is_adjacent_y = self._is_adjacent.take(selected_y, axis=1)
        return np.asarray(is_adjacent_x.take(x, axis=0) & is_adjacent_y.take(y, axis=0))

    def move_agents(self) -> bool:
        """Run one step for all agents at once. Return False if none can improve its fitness."""
        # The poster's direct communication: the first agent in each occupied cell represents it,
        # and every agent evaluates its fitness at every such cell.
        cell_ids = self.cells[:, 0] * self._grid_size + self.cells[:, 1]
        first_agent_by_cell = np.full(self._grid_size**2, len(cell_ids))
        np.minimum.at(first_agent_by_cell, cell_ids, self._agent_indices)
        own_representative = first_agent_by_cell.take(cell_ids)
        (representatives,) = (own_representative == self._agent_indices).nonzero()
        cell_fitness = self._attraction @ self.compute_adjacency(representatives).astype(np.float32)
        best_cells = cell_fitness.argmax(axis=1)
        targets = representatives.take(best_cells)
        best_fitness = np.maximum(cell_fitness[self._agent_indices, best_cells], 0)
        fitness = cell_fitness[
            self._agent_indices, representatives.searchsorted(own_representative)
        ]
        can_improve = best_fitness - fitness > _EPSILON
        if not can_improve.any():
            return False

        # Chen's activation probability 1 / (1 + f^2), where f is relative to the best fitness.
        relative_fitness = np.maximum(fitness, 0) / (best_fitness + _EPSILON)
        is_active = can_improve & (
            self._rng.random(len(best_fitness)) < 1 / (1 + relative_fitness**2)
        )
        has_target = best_fitness > _EPSILON
        # If two agents would swap cells, the one with the lower index stays.
        is_active[targets[is_active & has_target & (targets < self._agent_indices)]] = False
        self._move_closer(is_active & has_target, targets)
        if (is_repelled := is_active & ~has_target).any():
            self._move_away(is_repelled)
        return True

    def merge_components(self) -> bool:
        """Merge each pair of components that attract each other most. Return whether any merged.

        No single agent would gain by making that move alone.
        """
        roots, component_ids = np.unique(
            find_components(self.compute_adjacency()), return_inverse=True
        )
        members = (np.arange(len(roots))[:, None] == component_ids).astype(np.float32)
        sizes = members.sum(axis=1)
        attraction = members @ self._attraction @ members.T / np.outer(sizes, sizes)
        np.fill_diagonal(attraction, 0)
        partners = attraction.argmax(axis=1)
        indices = np.arange(len(roots))
        is_merging = (partners[partners] == indices) & (attraction[indices, partners] > _EPSILON)
        is_moving = is_merging[component_ids]
        self._move_closer(is_moving, roots[np.minimum(indices, partners)][component_ids])
        return bool(is_moving.any())

    def adapt_thresholds(self) -> bool:
        """Lower the thresholds of agents in oversized components. Return whether any changed."""
        component_ids = find_components(self.compute_adjacency())
        n_agents = len(self._agent_indices)
        max_size = max(self._parameters.crowd * n_agents, _MIN_CROWD_SIZE)
        is_adapting = np.bincount(component_ids)[component_ids] > max_size
        is_adapting &= self._threshold_scales > self._min_threshold_scale + _EPSILON
        if not is_adapting.any():
            return False
        lowered = np.maximum(self._threshold_scales * _THRESHOLD_DECAY, self._min_threshold_scale)
        self._threshold_scales = np.where(is_adapting, lowered, self._threshold_scales)
        # Dividing a pair's distance is equivalent to multiplying its thresholds.
        sqrt_scales = np.sqrt(self._threshold_scales)
        self._apply_rules(self._distances / np.outer(sqrt_scales, sqrt_scales))
        return True

    def _apply_rules(self, distances: Array) -> None:
        """Defuzzify the three rules into the (n_agents, n_agents) attraction, in [-1, 1]."""
        similar, different, self._very_different = fuzzify_distances(distances, self._parameters)
        self._attraction = np.multiply(similar, _RULE_ATTRACTIONS[0], out=similar)
        self._attraction += np.multiply(different, _RULE_ATTRACTIONS[1], out=different)
        self._attraction += np.multiply(self._very_different, _RULE_ATTRACTIONS[2], out=different)
        np.fill_diagonal(self._attraction, 0)

    def _move_closer(self, is_moving: Array, targets: Array) -> None:
        """Move each agent in the mask `is_moving` to the cell of its agent in `targets`."""
        self.cells[is_moving] = self.cells[targets[is_moving]]

    def _move_away(self, is_moving: Array) -> None:
        """Move each agent in the mask `is_moving` in a random direction.

        The jump is longer the more VeryDifferent the agent's most different neighbor is.
        """
        repulsion = (self._very_different[is_moving] * self.compute_adjacency(is_moving).T).max(
            axis=1
        )
        jump_lengths = _JUMP_LENGTHS[0] + repulsion * (_JUMP_LENGTHS[1] - _JUMP_LENGTHS[0])
        angle = self._rng.uniform(0, 2 * np.pi, len(jump_lengths))
        offsets = np.rint(jump_lengths * [np.cos(angle), np.sin(angle)]).astype(np.int64).T
        self.cells[is_moving] = (self.cells[is_moving] + offsets) % self._grid_size
