"""Whether curvature adds anything to the baseline measures, such as strength and clustering.

Each of those measures is tested as curvature is, and curvature is then tested with them as
covariates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats, Ints
from decurve.studies.significance.baseline_measures import OF_GRAPHS, OF_NODES
from decurve.studies.significance.design import Design
from decurve.studies.significance.least_squares import centred, orthonormal
from decurve.studies.significance.linear_model import Family
from decurve.studies.significance.multiple_testing import typical_magnitude
from decurve.studies.significance.node_sets import Systems
from decurve.studies.significance.observations import Observations
from decurve.studies.significance.permutations import Resampling, permutation_tests
from decurve.studies.significance.result_tables import STATISTICS

GIVEN = "curvature given them"
"""The `measure` of the rows that test curvature with the cheaper measures as covariates."""

APART = 2.5
"""Groups barely overlap on a measure if they lie this many standard deviations apart."""

_CONSTANT = 1e-9  # a standard deviation, as a share of the mean
_TIED_DENSITY = 1e-3  # likewise: ties add an edge or two to graphs of one density
_REDUNDANT = 1e-3  # the share of a measure's variance that earlier ones leave


class Baselines(NamedTuple):
    """A table for each contrast, why measures were dropped, and whether a bootstrap checked."""

    tables: list[pd.DataFrame]
    dropped: dict[str, str]
    bootstrapped: bool


@dataclass(frozen=True, eq=False)
class _Level:
    """Items such as the nodes, with their curvature (graphs, items) and their measures likewise.

    `own` are the measures that are tested here, and `given` those that curvature is adjusted for.
    """

    front: pd.DataFrame
    curvature: Floats
    own: Mapping[str, Floats]
    given: Mapping[str, Floats]


def baseline_tests(
    seen: Observations, systems: Systems, contrasts: list[Design], resampling: Resampling
) -> Baselines:
    """Test each cheaper measure, and curvature given them, with one correction for all of these."""
    graphs = contrasts[0].graphs
    dropped = _dropped(seen.of_graphs.iloc[graphs], seen.weighted)
    levels = _levels(seen, systems, dropped, graphs)
    families, fronts = [], []
    for design in contrasts:
        for level in levels:
            for family, front in (_measures(level, design), _adjusted(level, design)):
                families.append(family)
                fronts.append(front)
    tests = permutation_tests(families, resampling)
    tables = [front.join(table) for front, table in zip(fronts, tests.tables, strict=True)]
    for family, table in zip(families, tables, strict=True):
        if family.given is not None and len(family.design.groups) == 2:
            table["effect_size"] = _in_unadjusted_units(table, family)
    each = 2 * len(levels)
    joined = (
        pd.concat(tables[k : k + each], ignore_index=True) for k in range(0, len(tables), each)
    )
    return Baselines(list(map(_annotated, joined)), dropped, tests.bootstrapped)


def _dropped(table: pd.DataFrame, weighted: bool) -> dict[str, str]:
    """The measures of whole graphs that say nothing of their own, each with the reason."""
    dropped: dict[str, str] = {}
    kept: list[str] = []
    for name in OF_GRAPHS:
        values, least = table[name], _TIED_DENSITY if name == "density" else _CONSTANT
        if name == "strength" and not weighted:
            dropped[name] = "follows from density, since there are no weights"
        elif not values.std() > least * abs(values.mean()):
            dropped[name] = "is the same in all graphs"
        elif _left(table[[*kept, name]].to_numpy().T) < _REDUNDANT and len(table) > len(kept) + 2:
            dropped[name] = f"follows from {' and '.join(kept)}"
        else:
            kept.append(name)
    return dropped


def _left(columns: Floats) -> float:
    """The share of the last column's variance that the others do not explain."""
    length = orthonormal(columns[None], 1)[1][0, -1]
    return float(length**2 / (centred(columns[-1], 1) ** 2).sum()) if length < np.inf else 0.0


def _levels(
    seen: Observations, systems: Systems, dropped: Mapping[str, str], graphs: Ints
) -> list[_Level]:
    """The whole graphs, and then the systems and the nodes together."""
    whole = {name: seen.of_graphs[[name]].to_numpy() for name in OF_GRAPHS if name not in dropped}
    local = {name: np.hstack([systems.means(v), v]) for name, v in seen.of_nodes.items()}
    own = {
        name: local[name]
        for name in OF_NODES
        if (seen.weighted or name != "strength") and _varies(local[name][graphs])
    }
    fronts = (
        pd.DataFrame({"level": "graph", "name": STATISTICS}),
        pd.DataFrame(
            {
                "level": ["system"] * len(systems.names) + ["node"] * len(seen.nodes),
                "name": pd.Series([*systems.names, *seen.nodes], dtype=object),
            }
        ),
    )
    everything = whole | {f"its own {name}": values for name, values in own.items()}
    return [
        _Level(fronts[0], seen.of_graphs[list(STATISTICS)].to_numpy(), whole, whole),
        _Level(fronts[1], local["curvature"], own, everything),
    ]


def _varies(values: Floats) -> bool:
    return bool((np.ptp(values, axis=0) > _CONSTANT * abs(values).max()).any())


def _measures(level: _Level, design: Design) -> tuple[Family, pd.DataFrame]:
    """The family of a level's own measures, each beside its correlation with curvature."""
    fronts = [level.front[:0].assign(measure="", correlation=0.0)]
    for name, values in level.own.items():
        count = values.shape[1]
        ours, theirs = (pd.DataFrame(v[design.graphs, :count]) for v in (values, level.curvature))
        with np.errstate(divide="ignore", invalid="ignore"):
            ours, theirs = (each - each.mean() for each in (ours.mask(theirs.isna()), theirs))
            together = (ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum())
        front = level.front[:count].assign(measure=name, correlation=together)
        fronts.append(front.assign(name=front.name.mask(front.level == "graph")))
    values = np.hstack([level.curvature[:, :0], *level.own.values()])
    return Family(design, values), pd.concat(fronts, ignore_index=True)


def _adjusted(level: _Level, design: Design) -> tuple[Family, pd.DataFrame]:
    """The family of a level's curvature given the measures, where the groups overlap on them."""
    shape = level.curvature.shape
    apart = {name: _barely_overlap(values, design) for name, values in level.given.items()}
    blocking = [
        ", ".join(name for name, each in apart.items() if each[item % len(each)])
        for item in range(shape[1])
    ]
    given = np.array([np.broadcast_to(each, shape) for each in level.given.values()])
    values = np.where(np.array(blocking) == "", level.curvature, np.nan)
    size = typical_magnitude(level.curvature)
    family = Family(design, values, size, given.reshape(-1, *shape))
    return family, level.front.assign(measure=GIVEN, inseparable_from=blocking)


def _in_unadjusted_units(table: pd.DataFrame, family: Family) -> pd.Series:
    """Hedges' g by the spread before adjusting. By the little that is left, it would grow."""
    before = replace(family, given=None).table()
    return (table.difference * before.effect_size / before.difference).fillna(table.effect_size)


def _barely_overlap(values: Floats, design: Design) -> Bools:
    """For each item, whether adjusting for it would compare graphs that have no like ones.

    A score's two groups are the graphs a standard deviation above and below its mean.
    """
    if len(design.groups) > 2:
        return reduce(np.logical_or, (_barely_overlap(values, d) for d in design.contrasts()[1:]))
    effect = abs(Family(design, values).table().effect_size.to_numpy())
    if design.score is not None:
        return np.asarray(4 * effect**2 > APART**2 * (1 - effect**2))
    return np.asarray(effect * np.sqrt(1 + design.paired) > APART)


def _annotated(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns that only some rows have at its end."""
    last = table[["correlation"]].assign(inseparable_from=table.inseparable_from.fillna(""))
    return table.drop(columns=list(last)).join(last)
