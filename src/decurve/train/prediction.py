"""The predictions of one or several networks, set beside the rows of the input."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from decurve import data
from decurve.arrays import Floats, Ints
from decurve.data.features.molecules import Molecules
from decurve.data.features.stored import restore
from decurve.data.new_inputs import read_inputs
from decurve.data.sources.source import Choices
from decurve.errors import DecurveError
from decurve.train import conformal
from decurve.train.objectives import Objective
from decurve.train.task_network import TaskNetwork


class Prediction(NamedTuple):
    """`embeddings` has a row for each row of `table`, NaN where that has no prediction."""

    table: pd.DataFrame
    embeddings: Any


def featurised(members: Sequence[TaskNetwork], source: Any, asked: Choices) -> list[data.Rows]:
    """The input as each network sees it. It is read once, as the training data were."""
    features = [restore(member.about.featuriser) for member in members]
    trained = members[0].config.data
    directed = trained.directed if asked.directed is None else asked.directed
    asked = replace(asked, directed=directed)
    if members[0].about.task == "node-classification":
        asked = replace(asked, task="node-classification")
    inputs = read_inputs(source, features[0], asked, trained.smiles)
    return [inputs.featurised(each) for each in features]


def predict(
    members: Sequence[TaskNetwork], source: Any, asked: Choices, *, embed: bool
) -> Prediction:
    """Every row with the networks' mean prediction, and their spread if there are several."""
    seen, first = featurised(members, source, asked), members[0]
    rows, notes = seen[0], list(map(_joined, zip(*(each.notes for each in seen), strict=True)))
    fits = np.ones(len(rows.graphs), bool)
    for member in members:
        limit = member.most_predicted_pairs
        for graph in np.flatnonzero(rows.graphs.pair_counts(member.dense) > limit):
            size, fits[graph] = rows.graphs.sizes[graph], False
            notes[rows.kept[graph]] = f"too large: {size:,} nodes give more than {limit:,} pairs"
    if not fits.any():
        raise DecurveError(f"No row can be predicted. The first: {next(iter(notes), 'is missing')}")
    graphs = [own.graphs.take(np.flatnonzero(fits)) for own in seen]
    inferred = [
        member.infer(member.transforms(own), embed=embed)
        for member, own in zip(members, graphs, strict=True)
    ]
    estimates = torch.stack([each.estimates for each in inferred])
    mean, errors = estimates.mean(dim=0), validation_errors(members)
    added = estimate_columns(first.task, mean, errors)
    lacking = (
        [] if errors is None else conformal.missing_interval_notes(errors, first.about.targets)
    )
    for row, doubts in zip(rows.kept[fits], _doubts(members, graphs, mean), strict=True):
        notes[row] = _joined([notes[row], *doubts, *lacking])
    if len(members) > 1:
        added |= first.task.named("sd", estimates.std(dim=0))

    # Each row of the result has an origin among the rows of the input.
    repeats, per_node = np.ones(len(rows.table), np.int64), first.about.shape["level"] == "node"
    if per_node:
        repeats[rows.kept[fits]] = rows.graphs.sizes[fits]
        added = {"node": node_column(rows.graphs.sizes[fits], rows.node_names)} | added
    origin = np.repeat(np.arange(len(repeats)), repeats)
    filled = np.flatnonzero(np.isin(origin, rows.kept[fits]))
    columns = pd.DataFrame(added, index=filled).reindex(range(len(origin)))
    columns["note"] = np.array(notes, dtype=object)[origin]
    table = rows.table.iloc[origin].copy()
    for name, column in columns.items():
        table[_unused(name, table.columns)] = column.array
    if per_node and not isinstance(source, pd.DataFrame):
        table = table.reset_index(drop=True)
    if not embed:
        return Prediction(table, None)
    joined = np.hstack([np.asarray(each.embeddings) for each in inferred])
    embeddings = np.full((len(origin), joined.shape[1]), np.nan, np.float32)
    embeddings[filled] = joined
    return Prediction(table, embeddings)


def estimate_columns(
    task: Objective, estimates: torch.Tensor, errors: Floats | None
) -> dict[str, Any]:
    """The columns of the estimates, with the 90% intervals that any validation errors give."""
    columns = task.columns(estimates)
    if errors is not None:
        reach = estimates.new_tensor([conformal.half_width(target) for target in errors.T])
        columns |= task.named("low", estimates - reach) | task.named("high", estimates + reach)
    return columns


def validation_errors(members: Sequence[TaskNetwork]) -> Floats | None:
    """The errors (graphs, targets) of the networks' mean, if all of them have recorded theirs."""
    records = [each.about.validation for each in members if each.about.validation is not None]
    if len(records) < len(members):
        return None
    return conformal.pooled_errors(records, len(members[0].about.targets))


def _doubts(
    members: Sequence[TaskNetwork], graphs: Sequence[data.PackedGraphs], estimates: torch.Tensor
) -> list[list[str]]:
    """For each graph, the reasons to distrust its prediction, such as atoms that no model saw.

    `graphs` has them as each member of the ensemble featurised them. What any member has learnt
    from counts as known.
    """
    targets = members[0].about.targets
    outside = map(_outside_domain, members, graphs)
    doubts = [
        [note for note in first if all(note in other for other in others)]
        for first, *others in zip(*outside, strict=True)
    ]
    if all(ranges := [member.about.label_ranges for member in members]):
        least, most = np.array(ranges, np.float64).T
        lows, highs = least.min(axis=1), most.max(axis=1)
        for graph, at in np.argwhere((estimates.numpy() < lows) | (estimates.numpy() > highs)):
            labels = f"labels of {targets[at]}" if len(targets) > 1 else "labels"
            doubts[graph].append(
                f"outside the range of the training {labels}, {lows[at]:.4g} to {highs[at]:.4g}"
            )
    return doubts


def _outside_domain(member: TaskNetwork, graphs: data.PackedGraphs) -> list[list[str]]:
    domain, features = member.about.domain, restore(member.about.featuriser)
    if domain is None or not isinstance(features, Molecules):
        return [[]] * len(graphs)
    return domain.notes(graphs, features)


def node_column(sizes: Ints, names: Sequence[str] | None) -> Any:
    """The names of a network's nodes, or else each node's number within its graph."""
    return np.concatenate(list(map(np.arange, sizes))) if names is None else np.array(names, object)


def _joined(notes: Sequence[str]) -> str:
    """Each remark that any member makes on a row, once."""
    return "; ".join(dict.fromkeys(part for note in notes for part in note.split("; ") if part))


def _unused(name: str, taken: pd.Index) -> str:
    """A name that leaves the user's own column of that name alone."""
    return _unused(f"{name}_new", taken) if name in taken else name
