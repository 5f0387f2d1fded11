"""Splits and folds. Random ones are seeded, and give every part the same share of each class."""

from typing import Literal, get_args

import numpy as np

from decurve.arrays import Ints
from decurve.checks import check_choice
from decurve.data.dataset import Dataset, Fold, Split
from decurve.data.scaffolds import fill_folds, fill_parts, scaffolds
from decurve.errors import DecurveError

SplitMethod = Literal["given", "random", "scaffold"]

_HELD_OUT = 10  # One graph in this many validates, and as many test.


def split(dataset: Dataset, seed: int = 0, method: SplitMethod = "given") -> Split:
    """Divide the graphs into training, validation and test.

    Args:
        dataset: What `load` returned. One network is split by its nodes when it is loaded, so
            its three parts here are its three copies.
        seed: The seed of a random split, or of the order among scaffolds of equal size.
        method: "random" and "scaffold" make parts of 80, 10 and 10 per cent. "given" takes the
            data set's own split, or a random one if it has none. Where its own split has no
            validation graphs, a tenth of the training graphs is held out.

    Returns:
        The positions of the graphs of each part.

    Examples:
        >>> from decurve import data
        >>> [len(part) for part in data.split(data.load(data.pattern_like(20, nodes=12)))]
        [16, 2, 2]
    """
    if check_choice("split", method, get_args(SplitMethod)) == "scaffold":
        part = fill_parts(scaffolds(dataset), (0.8, 0.9), seed)
        return _checked(dataset, Split(*(np.flatnonzero(part == k) for k in range(3))), "scaffolds")
    rng, official = np.random.default_rng(seed), dataset.official_split
    if official is not None and (method == "given" or dataset.nodes is not None):
        if len(official.val):
            return official
        return _with_hold_out(dataset, Fold(official.train, official.test), rng)
    test, val, *train = _deal(dataset, np.arange(len(dataset)), _HELD_OUT, rng)
    return _checked(dataset, Split(np.sort(np.concatenate(train)), val, test))


def folds(
    dataset: Dataset, count: int = 10, seed: int = 0, method: SplitMethod = "given"
) -> list[Split]:
    """Make the folds of a cross-validation.

    Each fold validates on a tenth of the graphs outside its test, so that no epoch is chosen on
    the graphs that are reported.

    Args:
        dataset: What `load` returned.
        count: The number of folds.
        seed: The seed of all random choices.
        method: "given" takes the data set's own folds if it has `count` of them, and random ones
            if not. "scaffold" keeps the molecules of each scaffold together.

    Returns:
        For each fold, the positions of its graphs. For one network they are positions of nodes,
        which `Dataset.with_node_split` takes.

    Examples:
        >>> from decurve import data
        >>> [len(fold.test) for fold in data.folds(data.load(data.pattern_like(20, nodes=12)), 3)]
        [7, 7, 6]
    """
    own = (
        check_choice("split", method, get_args(SplitMethod)) == "given"
        and len(dataset.fixed_folds) == count
    )
    if dataset.nodes is not None and method != "scaffold":
        if own:
            return [fold for fold in dataset.fixed_folds if isinstance(fold, Split)]
        return _node_folds(dataset.nodes.y, count, seed)
    if not 2 <= count <= len(dataset):
        raise DecurveError(f"Cannot make {count} folds of {len(dataset):,} graphs.")
    if method == "scaffold":
        return _scaffold_folds(dataset, count, seed)
    rng, everything = np.random.default_rng(seed), np.arange(len(dataset))
    if own:
        outer = [Fold(fold.train, fold.test) for fold in dataset.fixed_folds]
    else:
        tests = _deal(dataset, everything, count, rng)
        outer = [Fold(np.setdiff1d(everything, test), test) for test in tests]
    return [_with_hold_out(dataset, fold, rng) for fold in outer]


def random_node_split(y: Ints, seed: int) -> Split:
    """The labelled nodes of a network in parts of 80, 10 and 10 per cent."""
    test, val, *train = _deal_nodes(y, np.flatnonzero(y >= 0), _HELD_OUT, seed)
    return Split(np.sort(np.concatenate(train)), val, test)


def with_validation_nodes(y: Ints, nodes: Split, seed: int = 0) -> Split:
    """A split of nodes. If it has none to validate on, a tenth of its training nodes do."""
    if len(nodes.val):
        return nodes
    val = _deal_nodes(y, nodes.train[y[nodes.train] >= 0], _HELD_OUT, seed)[0]
    return Split(np.setdiff1d(nodes.train, val), val, nodes.test)


def _node_folds(y: Ints, count: int, seed: int) -> list[Split]:
    labelled = np.flatnonzero(y >= 0)
    if not 2 <= count <= len(labelled):
        raise DecurveError(f"Cannot make {count} folds of {len(labelled):,} labelled nodes.")
    return [
        with_validation_nodes(y, Split(np.setdiff1d(labelled, test), test[:0], test), seed)
        for test in _deal_nodes(y, labelled, count, seed)
    ]


def _scaffold_folds(dataset: Dataset, count: int, seed: int) -> list[Split]:
    scaffold, splits = scaffolds(dataset), []
    fold = fill_folds(scaffold, count, seed)
    for number in range(count):
        rest, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        held_out = fill_parts(scaffold[rest], (0.9,), seed) == 1
        splits.append(_checked(dataset, Split(rest[~held_out], rest[held_out], test), "scaffolds"))
    return splits


def _with_hold_out(dataset: Dataset, fold: Fold, rng: np.random.Generator) -> Split:
    val = _deal(dataset, fold.train, _HELD_OUT, rng)[0]
    return _checked(dataset, Split(np.setdiff1d(fold.train, val), val, fold.test))


def _deal(dataset: Dataset, graphs: Ints, hands: int, rng: np.random.Generator) -> list[Ints]:
    """Divide graphs among parts at random. Copies of one molecule go to the same part."""
    group = graphs if dataset.groups is None else dataset.groups[graphs]
    _, first, member_of = np.unique(group, return_index=True, return_inverse=True)
    strata = np.zeros(len(first), np.int64)
    if dataset.task in ("classification", "multilabel"):
        labels = np.nan_to_num(dataset.y.numpy()[graphs[first]], nan=-1).reshape(len(first), -1)
        strata = np.unique(labels, axis=0, return_inverse=True)[1].reshape(-1)
    hand = _hands(strata, hands, rng)[member_of]
    return [graphs[hand == number] for number in range(hands)]


def _deal_nodes(y: Ints, nodes: Ints, hands: int, seed: int) -> list[Ints]:
    hand = _hands(y[nodes], hands, np.random.default_rng(seed))
    return [nodes[hand == number] for number in range(hands)]


def _hands(strata: Ints, hands: int, rng: np.random.Generator) -> Ints:
    """A stratified assignment to parts, whose counts of each class differ by at most one.

    The items are shuffled, sorted by class, and dealt out in turn. Unlike scikit-learn's splitters,
    this takes classes that have fewer members than there are parts.
    """
    deck = rng.permutation(len(strata))
    return np.argsort(deck[np.argsort(strata[deck], kind="stable")]) % hands


def _checked(dataset: Dataset, parts: Split, unit: str = "graphs") -> Split:
    if not all(map(len, parts)):
        raise DecurveError(
            f"{dataset.name} has too few distinct {unit} among its {len(dataset):,} graphs to give "
            "some to each of training, validation and test."
        )
    return parts
