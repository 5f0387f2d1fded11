"""Splitting molecules by their Bemis–Murcko scaffolds, so that a test asks about new chemistry."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.data.dataset import Dataset
from decurve.data.features.smiles import molecule
from decurve.errors import DecurveError, require
from decurve.progress import track


def scaffolds(dataset: Dataset) -> Ints:
    """A number for each molecule's scaffold: its rings and the chains that link them.

    Stereochemistry is ignored, and all molecules without a ring share one scaffold.
    """
    if dataset.smiles is None:
        raise DecurveError(f"A scaffold split needs SMILES, and {dataset.name} has none.")
    require("chem", "A scaffold split")
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    found = []
    with track("Finding scaffolds", len(dataset)) as bar:
        for smiles in dataset.smiles:
            found.append(MurckoScaffoldSmiles(mol=molecule(smiles), includeChirality=False))
            bar.advance()
    return np.asarray(pd.factorize(pd.Series(found))[0], np.int64)


def fill_parts(scaffold: Ints, shares: Sequence[float], seed: int) -> Ints:
    """The part of each molecule, by MoleculeNet's rule.

    From the commonest scaffold to the rarest, each goes to the first part that has room for it.
    `shares` are the cumulative sizes of all parts but the last, which takes the rest.

    One very common scaffold can leave a part empty by that rule. Then each scaffold goes instead to
    the part that has the least of its share so far.
    """
    member_of, order, sizes = _by_size(scaffold, seed)
    room = np.array([*shares, 1.0]) * len(scaffold)
    filled, part = np.zeros(len(room), np.int64), np.empty(len(sizes), np.int64)
    for group in order:
        part[group] = np.argmax(filled + sizes[group] <= room)
        filled[part[group] :] += sizes[group]
    if len(set(part.tolist())) < len(room):
        wanted, filled = np.diff(room, prepend=0), np.zeros_like(filled)
        for group in order:
            part[group] = np.argmin(filled / wanted)
            filled[part[group]] += sizes[group]
    return np.asarray(part[member_of])


def fill_folds(scaffold: Ints, count: int, seed: int) -> Ints:
    """The fold of each molecule. From the commonest on, each scaffold joins the smallest fold."""
    member_of, order, sizes = _by_size(scaffold, seed)
    filled, fold = np.zeros(count, np.int64), np.empty(len(sizes), np.int64)
    for group in order:
        fold[group] = filled.argmin()
        filled[fold[group]] += sizes[group]
    return np.asarray(fold[member_of])


def _by_size(scaffold: Ints, seed: int) -> tuple[Ints, Ints, Ints]:
    """Each molecule's group, the groups from the largest to the smallest, and their sizes.

    With seed 0, groups of one size come last row first, as in MoleculeNet. Other seeds
    shuffle them.
    """
    _, first, member_of, sizes = np.unique(scaffold, True, True, True)
    ties = np.random.default_rng(seed).permutation(first) if seed else first
    return member_of, np.lexsort((ties, sizes))[::-1], sizes
