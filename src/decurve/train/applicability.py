"""A model's applicability domain: the molecules that it learnt from, and what lies outside them.

An atom's *environment* is its own features together with those of its bonds and its neighbours.
Only hashes of the environments are kept, so a run holds none of its training molecules.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse
from scipy.sparse import csgraph

from decurve.arrays import Bools, Floats, Ints
from decurve.data import PackedGraphs
from decurve.data.features.molecules import Molecules

Hashes = NDArray[np.uint64]

_MUCH_LARGER = 1.25  # times the atoms of the largest training molecule
_UNUSUAL_SHARE = 0.04  # of the training molecules would count as unlike all the others
_LEAST_UNSEEN = 0.25  # of its atoms, below which no molecule does
_RARE_MIXTURES = 0.01


class Domain(BaseModel):
    """What the training molecules were like.

    Attributes:
        most_atoms: The size of the largest.
        has_mixtures: Whether more than a stray few were salts or mixtures.
        environments: The hashes of all their atoms' environments.
        most_unseen: The share of its atoms' environments that a molecule like them may have anew.
    """

    most_atoms: int
    has_mixtures: bool
    environments: list[int]
    most_unseen: float

    @classmethod
    def of(cls, training: PackedGraphs, features: Molecules) -> Self:
        owner, hashes = _owners(training), _environments(training, features)
        known, which = np.unique(hashes, return_inverse=True)
        molecules = np.bincount(np.unique(which * len(training) + owner) // len(training))
        # What only one molecule has would be unseen, had that molecule been left out.
        unseen = _shares(training, molecules[which] == 1)
        return cls(
            most_atoms=int(training.sizes.max()),
            has_mixtures=bool(_are_mixtures(training).mean() >= _RARE_MIXTURES),
            environments=known.tolist(),
            most_unseen=max(float(np.quantile(unseen, 1 - _UNUSUAL_SHARE)), _LEAST_UNSEEN),
        )

    def notes(self, graphs: PackedGraphs, features: Molecules) -> list[list[str]]:
        """For each molecule, the ways in which it lies outside the domain."""
        known = np.isin(_environments(graphs, features), np.array(self.environments, np.uint64))
        notes: list[list[str]] = [[] for _ in range(len(graphs))]
        for graph in np.flatnonzero(graphs.sizes > _MUCH_LARGER * self.most_atoms):
            notes[graph].append("much larger than any training molecule")
        for graph in np.flatnonzero(_shares(graphs, ~known) > self.most_unseen):
            notes[graph].append("unlike the training molecules")
        for graph in () if self.has_mixtures else np.flatnonzero(_are_mixtures(graphs)):
            notes[graph].append("a salt or a mixture, which the training molecules were not")
        return notes


def _owners(graphs: PackedGraphs) -> Ints:
    return np.arange(len(graphs)).repeat(graphs.sizes)


def _shares(graphs: PackedGraphs, marked_atoms: Bools) -> Floats:
    return np.asarray(np.bincount(_owners(graphs), marked_atoms, len(graphs)) / graphs.sizes)


def _bonds(graphs: PackedGraphs) -> Ints:
    """The two ends of each bond in both directions, (2, bonds), numbered through all molecules."""
    first = (graphs.sizes.cumsum() - graphs.sizes).repeat(graphs.edge_counts)
    return np.asarray(graphs.fields["edge_index"].values.T + first)


def _are_mixtures(graphs: PackedGraphs) -> Bools:
    bonds, owner = _bonds(graphs), _owners(graphs)
    joined = sparse.coo_array((np.ones(bonds.shape[1]), tuple(bonds)), (len(owner), len(owner)))
    first_atoms = np.unique(csgraph.connected_components(joined)[1], return_index=True)[1]
    return np.asarray(np.bincount(owner[first_atoms], minlength=len(graphs)) > 1)


def _environments(graphs: PackedGraphs, features: Molecules) -> Hashes:
    atoms, bonds = (_hashed(*columns.T) for columns in features.without_stereochemistry(graphs))
    (centre, neighbour), around = _bonds(graphs), np.zeros_like(atoms)
    np.add.at(around, centre, _hashed(bonds, atoms[neighbour]))
    return _hashed(atoms, around) >> np.uint64(16)


def _hashed(*columns: NDArray[np.integer]) -> Hashes:
    """A hash of each row. Runs store these, so it must never change."""
    state = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        for _ in range(2):
            state = (state + column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
    return state
