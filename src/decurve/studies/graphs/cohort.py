"""`cohort`: the graphs of many subjects, with their nodes named alike."""

import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from decurve.checks import check_choice
from decurve.errors import DecurveError, question
from decurve.files import StrPath
from decurve.graph import Graph, as_graph
from decurve.graph.formats.reading import read_graph_or_stack
from decurve.graph.many import is_collection, is_stack, keys_and_members, naming_graph
from decurve.graph.matrix import as_array, from_tensor, is_tensor, node_index
from decurve.graph.options import ReadOptions
from decurve.progress import track
from decurve.studies.readers.folders import named_files
from decurve.studies.readers.node_names import read_labels
from decurve.tables import has_suffix, listed

AXES = ("first", "last")


def cohort(
    subjects: Any,
    labels: Sequence[Hashable] | StrPath | None = None,
    *,
    axis: str | None = None,
    **reading: Any,
) -> dict[Hashable, Graph]:
    """Gather the graphs of many subjects, ready for `decurve.curvature`.

    Args:
        subjects: A folder, a list of files or folders, a stack of matrices as an array or a file,
            or a list or dict of graphs.
        labels: The names of the nodes in the order of a matrix's rows, or a file that lists them.
        axis: Whether the subjects of a stack lie along its "first" or "last" axis. By default its
            shape shows that, or in a cube its symmetry, or else they lie along the first.
        **reading: Options of `decurve.read_graph`, for every file. For the file of labels,
            `name_column` and `order_column` are the columns that name and number the nodes.

    Returns:
        The graphs by the names of their files, by their keys, or else by their positions.

    Examples:
        >>> graphs = cohort(np.ones((3, 3, 20)), ["left", "middle", "right"])
        >>> len(graphs), list(graphs[0].nodes)
        (20, ['left', 'middle', 'right'])
    """
    options = ReadOptions(**reading)
    labels_file = labels if isinstance(labels, str | os.PathLike) else None
    paths = [subjects] if isinstance(subjects, str | os.PathLike) else subjects
    if isinstance(paths, list | tuple) and all(isinstance(p, str | os.PathLike) for p in paths):
        graphs = read_files(named_files(paths, [labels_file]), options, axis)
    elif is_collection(subjects) or is_stack(subjects):
        stacked = not is_collection(subjects)
        keys, members = keys_and_members(subjects_first(subjects, axis) if stacked else subjects)
        graphs = {}
        for place, key in enumerate(keys.tolist()):
            with naming_graph(key):
                graphs[key] = as_graph(members[place], options.weight)
    else:
        raise DecurveError(f"Expected many graphs, but this is one {type(subjects).__name__}.")
    names = labels if labels_file is None else read_labels(labels_file, options).index
    return graphs if names is None else labelled(graphs, names)


def subjects_first(stack: Any, axis: str | None) -> NDArray[Any]:
    """A stack of shape (k, n, n) or (n, n, k) as (k, n, n)."""
    array = from_tensor(stack) if is_tensor(stack) else np.asarray(stack)
    if array.ndim != 3:
        raise DecurveError(f"The stack of a cohort has three axes, not the shape {array.shape}.")
    readings = dict(zip(AXES, (array, np.moveaxis(array, 2, 0)), strict=True))
    if axis is None:
        square = [name for name, each in readings.items() if each.shape[1] == each.shape[2]]
        if len(square) > 1:
            square = [n for n, m in readings.items() if np.allclose(m, m.mT, equal_nan=True)]
        axis = (square or AXES)[0]
    return as_array(readings[check_choice("axis", axis, AXES)])


def labelled(graphs: Mapping[Hashable, Graph], labels: Any) -> dict[Hashable, Graph]:
    """The graphs with these names in place of their nodes' numbers.

    A graph that names its own nodes gains the labels that it lacks, as nodes without edges.
    """
    names = node_index(labels.tolist() if hasattr(labels, "tolist") else labels)
    if names.has_duplicates:
        raise DecurveError(f"The labels name {names[names.duplicated()].tolist()[0]!r} twice.")
    numbers = {str(node) for graph in graphs.values() for node in graph.nodes.tolist()}
    first = [n for n in (0, 1) if numbers <= set(map(str, range(n, n + len(names))))]
    found = {}
    for key, graph in graphs.items():
        with naming_graph(key):
            places = _places(graph, names, first)
        data = graph.node_data
        data = None if data is None else data.set_axis(places).reindex(range(len(names)))
        source, target = places[graph.source], places[graph.target]
        found[key] = replace(graph, nodes=names, source=source, target=target, node_data=data)
    return found


def check_same_nodes(nodes: Mapping[Hashable, pd.Index]) -> None:
    """Refuse graphs that do not all have the same nodes."""
    _check_aligned(nodes, 0)
    if difference := unequal_nodes(nodes):
        raise DecurveError(
            f"{difference} Where an edge list only omits nodes without edges, give all the nodes "
            "with --labels (in Python, to decurve.studies.cohort)."
        )


def unequal_nodes(nodes: Mapping[Hashable, pd.Index]) -> str:
    """Sentences that name the graphs whose nodes differ from those of most. Empty if none does."""
    sets = {key: frozenset(names.tolist()) for key, names in nodes.items()}
    usual = Counter(sets.values()).most_common(1)[0][0]
    if not (odd := [key for key in sets if sets[key] != usual]):
        return ""
    model = next(key for key in sets if sets[key] == usual)
    lacks = [name for name in nodes[model].tolist() if name not in sets[odd[0]]]
    extra = [name for name in nodes[odd[0]].tolist() if name not in usual]
    faults = [f"lacks {listed(lacks)}"] * bool(lacks) + [f"has {listed(extra)}"] * bool(extra)
    return (
        f"The graphs do not all have the same nodes. Beside {model!r} with {len(usual):,} nodes, "
        f"{odd[0]!r} with {len(sets[odd[0]]):,} {' and '.join(faults)}."
        + f" Others that differ: {listed(odd[1:])}."
        * (len(odd) > 1)
    )


def read_files(
    files: Mapping[str, Path], options: ReadOptions, axis: str | None
) -> dict[Hashable, Graph]:
    """The graph of each file under its name. Those of a stack are named by their positions."""
    graphs: dict[Hashable, Graph] = {}
    with track("Reading", len(files)) as bar:
        for name, path in files.items():
            found = read_graph_or_stack(path, options)
            if isinstance(found, Graph):
                graphs[name] = found
            else:
                for place, graph in cohort(as_read(found, path, axis), axis="first").items():
                    graphs[place if len(files) == 1 else f"{name}/{place}"] = graph
            bar.advance()
    # Networks of many sizes can be measured together, but one odd size among many is a slip.
    _check_aligned({name: graph.nodes for name, graph in graphs.items()}, len(graphs) / 2)
    return graphs


def as_read(stack: NDArray[Any], path: Path, axis: str | None) -> NDArray[Any]:
    """A stack from a file, whose reader has put the subjects first unless it is NumPy's cube."""
    undecided = len(set(stack.shape)) == 1 and not has_suffix(path, ".mat")
    return subjects_first(stack, axis if undecided else "first")


def _check_aligned(nodes: Mapping[Hashable, pd.Index], least: float) -> None:
    """Refuse a matrix without labels whose size is not the one that over `least` graphs have."""
    usual, count = Counter(map(len, nodes.values())).most_common(1)[0]
    for key, names in nodes.items():
        if isinstance(names, pd.RangeIndex) and len(names) != usual and count > least:
            raise DecurveError(
                f"{key!r} has {len(names):,} rows in place of {usual:,} and no labels, so its "
                "regions cannot be aligned with the others'. Label its rows, or write n/a in the "
                "row and the column of a region that it lacks."
            )


def _places(graph: Graph, names: pd.Index, first: list[int]) -> NDArray[np.int64]:
    """The position of each node among the labels. `first` has the numbers they may start at."""
    numbered = [str(number) for number in range(graph.num_nodes)] == list(map(str, graph.nodes))
    if isinstance(graph.nodes, pd.RangeIndex) or (numbered and "matrix" in graph.provenance.format):
        top, last = names[[0, -1]].tolist()
        fault = f"It has {graph.num_nodes:,} nodes, but there are {len(names):,} labels, from "
        fault += f"{top!r} to {last!r}."
        if graph.num_nodes == len(names) - 1:
            raise question(fault, ({"name_column": top}, "if that is the heading of their file"))
        if graph.num_nodes != len(names):
            raise DecurveError(fault)
        return np.arange(len(names))
    places = names.map(str).get_indexer(graph.nodes.map(str))
    if (places >= 0).all():
        return np.asarray(places, np.int64)
    if len(first) > 1:
        raise DecurveError("Its nodes may be numbered from 0 or from 1, so the labels do not fit.")
    if not first:
        raise DecurveError(
            f"Its node {graph.nodes[places < 0].tolist()[0]!r} is not among the {len(names):,} "
            "labels, and the nodes are not numbered like them either."
        )
    return np.asarray(graph.nodes.astype(int), np.int64) - first[0]
