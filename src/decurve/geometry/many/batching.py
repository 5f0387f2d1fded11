"""A collection of graphs as a few large matrices, and the names that lead back to its members."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from decurve.arrays import Ints
from decurve.errors import DecurveError
from decurve.geometry.prepared_graph import PreparedGraph, from_union
from decurve.geometry.request import Request
from decurve.graph import Propagation
from decurve.graph.many import is_stack, keys_and_members, naming_graph, unions
from decurve.graph.pyg import is_pyg


@dataclass(frozen=True, eq=False)
class Gathered:
    """A collection as prepared graphs, each of which is one matrix, one stack, or a union."""

    keys: pd.Index
    prepared_graphs: list[PreparedGraph]
    members: list[Ints]  # for each prepared graph, its matrices' positions in the collection
    matrix_names: pd.DataFrame  # a row for each matrix in turn: graph, or layer, graph and head


def gather_graphs(collection: Any, request: Request) -> Gathered:
    """Graphs that can be measured together become one, which spares the cost of each call."""
    keys, members = keys_and_members(collection)
    try:
        found = list(_prepared_graphs(keys, members, request))
    except DecurveError:
        for member, key in enumerate(keys.tolist()):  # to name the one that is at fault
            with naming_graph(key):
                _for_member(request, key).prepare(members[member])
        raise
    prepared_graphs, positions = [each for each, _ in found], [each for _, each in found]
    request.check_exclude(prepared_graphs)
    names = pd.DataFrame({"graph": keys})
    captured = isinstance(members, list) and all(isinstance(m, Propagation) for m in members)
    if captured and not isinstance(collection, Mapping):
        names = pd.DataFrame([(p.layer, p.graph) for p in members], columns=["layer", "graph"])
    places = pd.concat([prepared.places() for prepared in prepared_graphs], ignore_index=True)
    matrix_names = names.iloc[np.concatenate(positions)].reset_index(drop=True)
    return Gathered(keys, prepared_graphs, positions, matrix_names.join(_whole_numbers(places)))


def _prepared_graphs(
    keys: pd.Index, members: Sequence[Any], request: Request
) -> Iterator[tuple[PreparedGraph, Ints]]:
    together = request.kind != "ollivier" and isinstance(request.pairs, str)
    chosen = []
    for member, key in enumerate(keys.tolist()):
        if together and (is_pyg(members) or not is_stack(members[member])):
            chosen.append(member)
        else:
            prepared = _for_member(request, key).prepare(members[member])
            yield prepared, np.full(prepared.count, member)
    for union in unions(members, chosen, request.weight) if chosen else ():
        yield from_union(union, request.options).without(request.exclude), union.members


def _for_member(request: Request, key: Any) -> Request:
    """A dict of metrics has one for each graph, under that graph's key."""
    if not isinstance(request.metric, Mapping):
        return request
    if key not in request.metric:
        raise DecurveError("The dict of metrics has none for it.")
    return replace(request, metric=request.metric[key])


def _whole_numbers(places: pd.DataFrame) -> pd.DataFrame:
    """Where only some members are stacks, the others leave gaps, which must not make floats."""
    return places.astype("Int64") if places.isna().any(axis=None) else places
