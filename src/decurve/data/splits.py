"""Seeded splits and folds. Classes keep their proportions in every part."""

import numpy as np

from decurve.arrays import Ints
from decurve.data.dataset import Dataset, Fold, Split
from decurve.errors import DecurveError

_HELD_OUT = 10  # One graph in this many validates, and as many test.


def split(dataset: Dataset, seed: int = 0) -> Split:
    """The official split, or a seeded one of 80, 10 and 10 per cent.

    Where the official split has no validation graphs, they are held out of its training graphs.
    """
    rng = np.random.default_rng(seed)
    if (official := dataset.official_split) is not None:
        if len(official.val):
            return official
        return _with_hold_out(dataset, Fold(official.train, official.test), rng)
    test, val, *train = _deal(dataset, np.arange(len(dataset)), _HELD_OUT, rng)
    return _checked(dataset, Split(np.sort(np.concatenate(train)), val, test))


def folds(dataset: Dataset, count: int = 10, seed: int = 0) -> list[Split]:
    """Cross-validation: each fold's `val` is a tenth of the graphs outside its `test`.

    The data set's own folds are used where it has `count` of them.
    """
    if dataset.task == "node-classification" and dataset.official_split and len(dataset) == 3:
        raise DecurveError(f"{dataset.name} is split by nodes, so it cannot be cut into folds.")
    if not 2 <= count <= len(dataset):
        raise DecurveError(f"Cannot make {count} folds of {len(dataset):,} graphs.")
    rng = np.random.default_rng(seed)
    outer = dataset.fixed_folds
    if len(outer) != count:
        everything = np.arange(len(dataset))
        tests = _deal(dataset, everything, count, rng)
        outer = tuple(Fold(np.setdiff1d(everything, test), test) for test in tests)
    return [_with_hold_out(dataset, fold, rng) for fold in outer]


def _with_hold_out(dataset: Dataset, fold: Fold, rng: np.random.Generator) -> Split:
    val = _deal(dataset, fold.train, _HELD_OUT, rng)[0]
    return _checked(dataset, Split(np.setdiff1d(fold.train, val), val, fold.test))


def _deal(dataset: Dataset, graphs: Ints, hands: int, rng: np.random.Generator) -> list[Ints]:
    """Shuffle, sort by class, and deal in turn, so that hands differ by one graph a class at most.

    Copies of one molecule are dealt as one. Unlike scikit-learn's splitters, this takes classes
    with fewer members than there are hands.
    """
    group = graphs if dataset.groups is None else dataset.groups[graphs]
    _, first, member_of = np.unique(group, return_index=True, return_inverse=True)
    deck = rng.permutation(len(first))
    if dataset.task in ("classification", "multilabel"):
        labels = np.nan_to_num(dataset.y.numpy()[graphs[first]], nan=-1).reshape(len(first), -1)
        strata = np.unique(labels, axis=0, return_inverse=True)[1].reshape(-1)
        deck = deck[np.argsort(strata[deck], kind="stable")]
    hand = np.argsort(deck)[member_of] % hands
    return [graphs[hand == number] for number in range(hands)]


def _checked(dataset: Dataset, parts: Split) -> Split:
    if not all(map(len, parts)):
        raise DecurveError(
            f"{dataset.name} has too few distinct graphs ({len(dataset):,} in all) to give some "
            "to each of training, validation and test."
        )
    return parts
