"""What `decurve.diagnose` returns, and the part of it that a run keeps."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from decurve import runs
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph import Graph
from decurve.graph.picture import image_tag
from decurve.phrases import counted, joined
from decurve.report.diagnosis.bottleneck_edges import squashing_edges, surroundings
from decurve.report.diagnosis.influence import Influence
from decurve.report.diagnosis.problems import (
    SQUASHING,
    Problem,
    Symptoms,
    hops_to_cross,
    problems_of,
)
from decurve.report.finding.wording import percent
from decurve.trace.folder import DIAGNOSIS_FILE, damage_reported

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLES = "problems", "layers", "distances", "drawing"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """A diagnosis without its Jacobian. `drawing` holds the edges around the worst squashed one."""

    problems: pd.DataFrame
    layers: pd.DataFrame
    distances: pd.DataFrame
    reach: int | None
    needs: int | None
    method: str
    drawing: pd.DataFrame

    @property
    def headline(self) -> str:
        """The kinds of problem, in a sentence."""
        kinds = list(self.problems["kind"])
        how_many = f"{len(kinds)} problems" if kinds[1:] else "1 problem"
        return f"Found {how_many}: {joined(kinds)}." if kinds else "Found no problem."

    @property
    def facts(self) -> str:
        """How far the model sees, and how that was measured."""
        if self.reach is None:
            return f"The batch has no edges by which to measure distances. {self.method}"
        said = [f"The model's reach is {counted(self.reach, 'hop')}."]
        by_hops = self.distances.set_index("hops")
        if self.reach and by_hops["share"].any():
            most = int((by_hops["share"].cumsum() / by_hops["share"].sum() >= 0.9).idxmax())
            said += [
                f"Nine tenths of the influence on a node come from within {counted(most, 'hop')}."
            ]
        if self.needs is None:
            said += ["Give `needs` to have the reach and over-squashing judged."]
        elif self.needs <= self.reach and self.needs in by_hops.index:
            nodes, share = by_hops.loc[self.needs, ["nodes", "share"]]
            who = f"{nodes:,.0f} nodes share" if round(nodes) > 1 else "one node has"
            said += [f"At {counted(self.needs, 'hop')}, {who} {percent(share)} of it."]
        return " ".join([*said, self.method])

    def figure(self) -> "Figure":
        """Draw collapse and signal by layer, influence by distance, and any squashing edges."""
        from decurve.report.diagnosis.charts import diagnosis_figure

        return diagnosis_figure(self.layers, self.distances, self.drawing, self.needs)

    def problem_lines(self) -> list[str]:
        """Each problem in three lines: its kind and place, its evidence and its remedy."""
        return [
            line
            for kind, where, evidence, remedy in self.problems.itertuples(index=False)
            for line in (f"{kind.capitalize()}: {where}.", f"  {evidence}", f"  Try: {remedy}")
        ]

    def __repr__(self) -> str:
        lines = [self.headline, *self.problem_lines(), self.facts]
        return "\n".join(fill(s, 100, subsequent_indent="  " * s.startswith(" ")) for s in lines)

    def _repr_html_(self) -> str:
        item = Markup("<li><strong>{}</strong>: {}. {} <em>{}</em></li>")
        items = Markup().join(item.format(*row) for row in self.problems.itertuples(index=False))
        words = Markup("<h4>{}</h4><ul>{}</ul><p>{}</p>").format(self.headline, items, self.facts)
        return f"{words}{image_tag(self.figure(), 'Collapse, signal and influence', dpi=130)}"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Verdict):
    """What `decurve.diagnose` found. It prints as a few sentences, and a notebook adds a picture.

    Attributes:
        problems: a row for each problem, with its `kind`, `where`, `evidence` and `remedy`. The
            kinds are "over-smoothing", "vanishing gradient", "out of reach" and "over-squashing".
        layers: a row for each `layer`. `collapse` is the mean cosine between the states of two
            nodes of a graph as they enter it. `signal` is the length of the gradient that reaches
            those states from a random projection of the output, times their typical length.
        distances: a row for each number of `hops` from a node that the output reads. It has the
            usual number of `nodes` there, their mean `share` of the influence, and the median
            influence of the `strongest` of them over that of the strongest node anywhere.
        reach: the greatest distance over which one node's input changes another's state, or None
            if the batch has no edges. Hops ignore the direction of the edges. A sample may miss
            the last of them.
        needs: the hops that the task must cross, if they were given.
        method: a sentence on whether the influence is exact or from a sample.
    """

    _rows: Influence

    @property
    def exact(self) -> bool:
        """Whether the influence is that of the full Jacobian, on every node."""
        return self._rows.is_exact

    @cached_property
    def influence(self) -> Graph:
        """‖∂h_v/∂x_u‖ as the weight of an arc from v to u, since the row is the receiver.

        x_u is the first state of u and h_v the last of v. The nodes are those of the whole batch.
        Of a sample, only the sampled nodes have arcs that leave them.
        """
        return self._rows.to_graph()

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The edges of negative curvature across which most influence is lost, the worst first.

        They lie on the shortest paths from `needs` hops away, or else from the model's reach.
        `kept` is the influence of an edge's far end over that of its near end, and `paths` is the
        share of those paths that cross it. `source` and `target` are as in the batch's edges.
        """
        hops = min(self.needs or self.reach or 0, self.reach or 0)
        return squashing_edges(self._rows, hops and hops_to_cross(self._rows, hops))


def diagnosis_of(symptoms: Symptoms, needs: int | None) -> Diagnosis:
    influence, drawing = symptoms.influence, pd.DataFrame()
    if needs is not None and influence.edges is None:
        raise DecurveError(
            "`needs` counts hops, but the batch has neither an `edge_index` nor an adjacency "
            "matrix. Give its graphs as `inputs`."
        )
    problems = pd.DataFrame(problems_of(symptoms, needs), columns=list(Problem._fields))
    if needs is not None and SQUASHING in set(problems["kind"]):
        blamed = squashing_edges(influence, hops_to_cross(influence, needs))
        drawing = surroundings(influence.adjacency, blamed)
    method = influence.method
    if symptoms.after_pooling:
        method += (
            f" It ends where the nodes are pooled, before {symptoms.after_pooling}, so distances "
            "are not judged."
        )
    return Diagnosis(
        problems,
        symptoms.layers,
        influence.by_distance(),
        influence.reach,
        needs,
        method,
        drawing,
        influence,
    )


def write_diagnosis(folder: StrPath, step: int, found: Verdict | str) -> None:
    """Keep the verdict on a run's last step, or the reason why there is none."""
    content: dict[str, Any] = {"step": step}
    if isinstance(found, str):
        content["failure"] = found
    else:
        content |= {field.name: getattr(found, field.name) for field in fields(Verdict)}
        for name in _TABLES:
            table = content[name]
            content[name] = table.astype(object).where(table.notna(), None).to_dict("list")
    runs.write_record(Path(folder, DIAGNOSIS_FILE), content)


def read_diagnosis(folder: StrPath) -> tuple[int, Verdict | str] | None:
    """The step and the result that `write_diagnosis` was given, if the run has been diagnosed."""
    if (content := runs.read_record(path := Path(folder, DIAGNOSIS_FILE))) is None:
        return None
    with damage_reported(path):
        if "failure" in content:
            return content["step"], str(content["failure"])
        tables = {name: pd.DataFrame(content[name]) for name in _TABLES}
        for table in tables.values():
            for column in table.columns[table.isna().all()] if len(table) else ():
                table[column] = float("nan")
        given = {field.name: content[field.name] for field in fields(Verdict)}
        return content["step"], Verdict(**given | tables)
