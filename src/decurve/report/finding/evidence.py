"""The rows of flow tables that may be compared, and their averages over graphs or seeds."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from decurve.report.finding.intervals import Estimate, beside_repeats, student_mean

# Rounding in single precision moves a curvature by less than this.
NO_CHANGE = 1e-5
# On pure noise the matched control is off by up to 0.03. Where a sink competes with sharp noise, it
# loses some of the sink, and what seems to be structure is then positive and up to 0.1.
_CONTROL_ERROR, _CONTROL_ERROR_WITH_SINKS, _NOTICEABLE_SINKS = 0.03, 0.1, 0.05
# Under Ollivier's curvature, noise gives no negative structure, and GPT-2's weights with other
# tokens' value vectors give −0.004. So less is enough there, if the heads agree on it.
_OLLIVIER_ERROR = 0.01
# A median runs away if it is this far below the usual one, and at most this share of heads do that.
_FAR_BELOW, _RARE = 5, 0.05

_PLACE = ["run", "graph", "layer", "head"]
_AVERAGED = [
    *("median", "sharpness", "popularity", "structure", "mean"),
    *("entropy", "negative_share", "sink_share", "sinks_beyond_chance"),
    *("sinkless_median", "sinkless_sharpness", "sinkless_popularity", "sinkless_structure"),
    *("achieved", "bound"),
]


def with_median_parts(flow_table: pd.DataFrame) -> pd.DataFrame:
    """The table with each head's median split: median = sharpness + popularity + structure."""
    parts = {"sinks_beyond_chance": flow_table["sink_share"] - flow_table["shuffled_sink_share"]}
    for view in "", "sinkless_":
        shuffled = flow_table[f"{view}shuffled_median"]
        matched = flow_table[f"{view}matched_median"]
        parts[f"{view}sharpness"], parts[f"{view}popularity"] = shuffled, matched - shuffled
        parts[f"{view}structure"] = flow_table[f"{view}median"] - matched
    return flow_table.assign(**parts)


def comparable(flow_table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a curvature, from the steps recorded by the same rule as the last."""
    has_controls = flow_table[["shuffled_median", "matched_median"]].notna().all(axis=1)
    flow_table = flow_table[flow_table["median"].notna() & (has_controls | flow_table["fixed"])]
    return flow_table[flow_table["rule"] == flow_table.loc[flow_table["step"].idxmax(), "rule"]]


def learned(flow_table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the layers whose weights the graph does not fix, or all if there are none."""
    return flow_table if flow_table["fixed"].all() else flow_table[~flow_table["fixed"]]


def outlier_rows(flow_table: pd.DataFrame) -> pd.Series:
    """The rows of those few heads whose median, or a control's, would decide any average.

    CURC has no lower bound, and a head that keeps nearly all its weight can reach −50,000. A head
    that runs away on a graph at one step is marked at all steps, so that they stay comparable.
    """
    medians = flow_table.filter(regex=r"^(sinkless_)?(shuffled_|matched_)?median$")
    usual = medians.groupby(flow_table["step"].to_numpy()).transform("median")
    far = (medians < _far_below(usual)).any(axis=1)
    far = far.groupby([flow_table[name].to_numpy() for name in _PLACE[1:]]).transform("any")
    return far & (far.mean() <= _RARE)


def _far_below(usual: Any) -> Any:
    return usual - _FAR_BELOW * np.maximum(abs(usual), 1)


def without_outliers(flow_table: pd.DataFrame) -> pd.DataFrame:
    """The table without the medians and the means of the `outlier_rows`."""
    far = outlier_rows(flow_table).to_numpy()
    columns = flow_table.filter(regex=r"^(sinkless_)?(shuffled_|matched_)?(median|mean)$")
    return flow_table.assign(**{name: flow_table[name].mask(far) for name in columns})


class Evidence:
    """What one run, or several seeds of one setting, can say of a change over training.

    Only heads that are defined at both the first and the last step count. The units, over which
    intervals are taken, are the graphs of a single run, and otherwise the runs. A single graph
    gives no interval, but for that of its structure, which comes from repeated controls.

    Args:
        flow_tables: that of each run, by name, with columns that say which layers are
            `sparse`, and `fixed` by the graph. They must have a step in common.
        repeat_controls: gives the `repeated_controls` of a single graph's last step.
    """

    def __init__(
        self,
        flow_tables: Mapping[str, pd.DataFrame],
        repeat_controls: Callable[[], pd.DataFrame] | None = None,
    ) -> None:
        self._repeat_controls = repeat_controls
        tables = [
            without_outliers(learned(comparable(flow_table))).assign(run=name)
            for name, flow_table in flow_tables.items()
        ]
        self.steps: list[int] = sorted(set.intersection(*(set(t["step"].tolist()) for t in tables)))
        rows = with_median_parts(pd.concat(tables)).set_index(["step", *_PLACE]).sort_index()
        lasting = rows.loc[self.steps[0]].index.intersection(rows.loc[self.steps[-1]].index)
        if lasting.empty:
            self.steps, lasting = self.steps[-1:], rows.loc[self.steps[-1]].index
        rows = rows.loc[self.steps]
        self.heads = rows[rows.index.droplevel("step").isin(lasting)]
        self.rule: str = self.heads["rule"].iloc[-1]
        self.runs = len(flow_tables)
        self.has_controls = not self.heads["fixed"].all()
        self.recorded_steps = max(
            flow_table["step"].nunique() for flow_table in flow_tables.values()
        )
        self._averaged = _with_sinkless_columns(self.heads)[_AVERAGED]
        by_graph = self._averaged.groupby(["step", "run", "graph"]).mean()
        self.graphs = len(by_graph.loc[self.steps[-1]])
        self.units = by_graph if self.runs == 1 else by_graph.groupby(["step", "run"]).mean()
        self.first, self.last = self.units.loc[self.steps[0]], self.units.loc[self.steps[-1]]

    def level(self, column: str) -> Estimate:
        estimate = student_mean(self.last[column])
        # The controls are repeated without the sinks, so they test that view alone.
        with_sinks = () if self.last_heads["sinks"].any() else ("structure",)
        if column in ("sinkless_structure", *with_sinks) and len(self.repeats):
            return beside_repeats(estimate.value, self.repeats)
        return estimate

    @cached_property
    def repeats(self) -> pd.Series:
        """On a single graph, the average median of each repeat of the matched control."""
        counted = self._averaged.loc[self.steps[-1], "sinkless_structure"].dropna()
        if len(self.last) > 1 or self._repeat_controls is None or counted.empty:
            return pd.Series(dtype=float)
        repeats = self._repeat_controls().reindex(counted.index.droplevel(["run", "graph"]))
        # A head whose control ran away would have been left out of the average.
        far = repeats < _far_below(repeats.median(axis=None))
        return repeats.mask(far & (far.mean() <= _RARE)).mean()

    def change(self, column: str) -> Estimate:
        """Last less first, paired by unit."""
        return student_mean(self.last[column] - self.first[column])

    def has_structure(self, sinkless: bool = False) -> bool:
        """Whether the structure at the last step is more than the control's own error."""
        column = "sinkless_structure" if sinkless else "structure"
        structure, sinks = self.level(column), self.level("sinks_beyond_chance").value
        if is_structure(structure, 0 if sinkless or structure.value < 0 else sinks):
            return True
        over_heads = student_mean(self._averaged.loc[self.steps[-1], column])
        on_values = (self.last_heads["kind"] == "ollivier").all()
        return bool(on_values and over_heads.high < 0 and differs(structure, _OLLIVIER_ERROR))

    @cached_property
    def last_heads(self) -> pd.DataFrame:
        return self.heads.loc[self.steps[-1]]

    @property
    def has_sinks(self) -> bool:
        """Whether most heads at the last step work on a graph that has sinks."""
        found = (self.last_heads["sinks"] > 0).mean() >= 0.5
        return bool(found and self.last["sinkless_median"].notna().any())

    @cached_property
    def idle_heads(self) -> list[tuple[str, str, int]]:
        """The run, layer and number of each head that is idle on all graphs at the last step."""
        idle = self.last_heads["idle"].groupby(["run", "layer", "head"]).all()
        return [(run, layer, int(head)) for run, layer, head in idle.index[idle]]

    @property
    def structure_changed(self) -> bool:
        sinks = max(table["sinks_beyond_chance"].mean() for table in (self.first, self.last))
        return is_structure(self.change("structure"), sinks)

    @cached_property
    def never_changed(self) -> bool:
        """Whether there are several steps, and every head has the same curvature at each."""
        by_head = self.heads[["median", "mean"]].dropna().groupby(_PLACE)
        same = np.allclose(by_head.min(), by_head.max(), rtol=NO_CHANGE, atol=NO_CHANGE)
        return len(self.steps) > 1 and bool(same)


def sinkless_column(heads: pd.DataFrame, column: str) -> pd.Series:
    """A column as measured without the sinks. A graph that has no sinks keeps its own value."""
    return heads[f"sinkless_{column}"].where(heads["sinks"] > 0, heads[column])


def _with_sinkless_columns(heads: pd.DataFrame) -> pd.DataFrame:
    """Add the columns for the nodes other than sinks, from the heads that are not idle."""

    def second(column: str) -> pd.Series:
        return sinkless_column(heads, column).mask(heads["idle"])

    return heads.assign(
        sinkless_median=second("median"),
        sinkless_sharpness=second("sharpness"),
        sinkless_popularity=second("popularity"),
        sinkless_structure=second("structure"),
        achieved=second("contraction"),
        bound=second("median").where(second("contraction").notna()),
    )


def is_structure(estimate: Estimate, sinks: float) -> bool:
    """Whether neither chance nor the control's error explains an estimate, given such sinks."""
    error = _CONTROL_ERROR_WITH_SINKS if sinks >= _NOTICEABLE_SINKS else _CONTROL_ERROR
    return differs(estimate, error)


def differs(estimate: Estimate, least: float = NO_CHANGE) -> bool:
    """Whether an estimate is at least this large, and has an interval that excludes 0."""
    return abs(estimate.value) >= least and estimate.has_interval and not estimate.includes(0)
