"""Strongly connected components, side by side, so that many small graphs are handled as one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.graph.csr import diagonal_block, keep_entries, transposed
from decurve.kernels.block_diagonal import Blocks


def strong_components(omega: sparse.csr_array) -> Ints:
    """The number of each node's strongly connected component."""
    return np.asarray(csgraph.connected_components(omega, connection="strong")[1], np.int64)


@dataclass(frozen=True)
class Components:
    """Components of two or more nodes, renumbered so that `omega` is block diagonal."""

    omega: sparse.csr_array
    bounds: Ints  # component c has the nodes bounds[c] to bounds[c + 1]
    nodes: Ints  # the number that each node has in the whole graph

    @classmethod
    def holding(cls, omega: sparse.csr_array, component_of: Ints, members: Ints) -> "Components":
        """The components of these `members`, without the arcs that enter or leave them."""
        wanted = np.zeros(len(component_of), np.bool_)
        wanted[component_of[members]] = True
        sizes = np.bincount(component_of, minlength=len(component_of))
        wanted &= sizes > 1
        nodes = np.flatnonzero(wanted[component_of])
        nodes = nodes[np.argsort(component_of[nodes], kind="stable")]
        inner = keep_entries(
            omega, component_of.repeat(np.diff(omega.indptr)) == component_of[omega.indices]
        )
        if not np.array_equal(nodes, np.arange(len(component_of))):
            inner = inner[nodes][:, nodes].sorted_indices()
        return cls(inner, np.concatenate([[0], np.cumsum(sizes[wanted])]), nodes)

    @classmethod
    def of(cls, omega: sparse.csr_array) -> "Components":
        """All components of two or more nodes."""
        return cls.holding(omega, strong_components(omega), np.arange(omega.shape[0]))

    def only(self, chosen: Bools) -> "Components":
        """The `chosen` components, numbered afresh."""
        if chosen.all():
            return self
        part = Components.holding(self.omega, self.component, self.bounds[:-1][chosen])
        return Components(part.omega, part.bounds, self.nodes[part.nodes])

    def locate(self, nodes: Ints) -> Ints:
        """Where nodes of the whole graph stand here, or −1."""
        place = np.full(max(self.nodes.max(initial=0), nodes.max(initial=0)) + 1, -1)
        place[self.nodes] = np.arange(len(self.nodes))
        return place[nodes]

    @cached_property
    def sizes(self) -> Ints:
        """The number of nodes in each component."""
        return np.diff(self.bounds)

    @cached_property
    def component(self) -> Ints:
        """The component of each node."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def arc_bounds(self) -> Ints:
        """Component c has the stored entries `arc_bounds[c]` to `arc_bounds[c + 1]` of `omega`."""
        return np.asarray(self.omega.indptr[self.bounds], np.int64)

    @cached_property
    def cell_bounds(self) -> Ints:
        """Where each component's square matrix begins, if they are laid out one after another."""
        return np.concatenate([[0], np.cumsum(self.sizes**2)])

    @cached_property
    def origin(self) -> Ints:
        """In that layout, the entry of the nodes (u, v) is at `origin[u] + v`."""
        return np.cumsum(self.sizes[self.component]) - self.bounds[1:][self.component]

    @cached_property
    def transposed(self) -> sparse.csr_array:
        return transposed(self.omega)

    @cached_property
    def symmetric(self) -> bool:
        """Whether every arc has a reverse of the same weight."""
        return all(
            np.array_equal(getattr(self.omega, part), getattr(self.transposed, part))
            for part in ("indptr", "indices", "data")
        )

    def block(self, component: int) -> sparse.csr_array:
        """The arcs of one component, as a matrix of its own."""
        return diagonal_block(self.omega, slice(*self.bounds[component : component + 2]))

    def per_arc(self, values: Floats) -> Floats:
        """One value for each component, repeated for its arcs."""
        return np.repeat(values, np.diff(self.arc_bounds))

    def blocks(self, matrix: sparse.csr_array) -> Blocks:
        """A matrix over these nodes, as the dense kernels take it."""
        start, column = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        return Blocks(self.bounds, start, column, matrix.data)
