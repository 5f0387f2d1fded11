"""What a run shows: whether curvature fell, and whether structure had any part in that."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from decurve.report.finding.bottlenecks import Bottleneck
from decurve.report.finding.changes import HeadChange, Span, busiest_span, changed_heads
from decurve.report.finding.evidence import Evidence, differs
from decurve.report.finding.intervals import Estimate
from decurve.report.finding.sentences import Sentences
from decurve.report.finding.wording import Terms


@dataclass(frozen=True)
class Finding:
    """The finding of a run, or of several seeds. `str()` gives it in words.

    Its sentences rest on medians: each graph counts once, with the average of its heads' medians.
    At the last step, median = sharpness + popularity + structure, and the changes add up likewise.
    Each estimate is a `value` with the ends `low` and `high` of its 95% interval. The fields about
    change are None where only one step can be compared. On one graph a change has no interval and
    is not called a fall, and structure gets its interval from repeated controls.

    Attributes:
        median: the curvature at the last step.
        sharpness: what the shuffled control gives, which keeps only how sharp each row is.
        popularity: what the matched control adds, which also keeps how popular each sender is.
        structure: the model less its matched control.
        median_change: the last step less the first.
        sharpness_change: the same for `sharpness`.
        popularity_change: the same for `popularity`.
        structure_change: the same for `structure`.
        span: the steps between which most of the change happened, if there was one.
        heads: the heads that changed most beyond their control.
        sink_share: what popular senders receive beyond an even share.
        sinks: the names of the largest sinks, where the model has any.
        sinkless_median: `median` among the other nodes, in the heads that are not idle. It is None
            if the model has no sinks.
        sinkless_structure: `structure` likewise.
        idle: the layer and number of each head that no node of any graph uses.
        has_structure: whether neither chance nor the control's own error explains `structure`, or
            `sinkless_structure` where the model has sinks.
        fixed_layers: the layers whose weights the graph fixes, as in GCN and GIN. The numbers leave
            them out, unless there are no others. The three parts are then NaN.
        bottlenecks: the narrowest edges of the input graphs, if any layer is fixed.
        steps: the steps that were compared.
        runs: how many runs it covers. With several, intervals are over them, else over graphs.
    """

    headline: str
    verdict: str
    details: tuple[str, ...]
    notes: tuple[str, ...]
    steps: tuple[int, ...]
    runs: int
    graphs: int
    median: Estimate
    sharpness: Estimate
    popularity: Estimate
    structure: Estimate
    sink_share: Estimate
    sinks: tuple[str, ...]
    has_structure: bool
    median_change: Estimate | None = None
    sharpness_change: Estimate | None = None
    popularity_change: Estimate | None = None
    structure_change: Estimate | None = None
    span: Span | None = None
    heads: tuple[HeadChange, ...] = ()
    sinkless_median: Estimate | None = None
    sinkless_structure: Estimate | None = None
    idle: tuple[tuple[str, int], ...] = ()
    fixed_layers: tuple[str, ...] = ()
    bottlenecks: tuple[Bottleneck, ...] = ()

    @property
    def fell(self) -> bool:
        """Whether the median fell, with an interval that excludes zero."""
        change = self.median_change
        return change is not None and change.value < 0 and differs(change)

    def __str__(self) -> str:
        return "\n".join([f"{self.headline} {self.verdict}", *self.details, *self.notes])

    def _repr_html_(self) -> str:
        lead = Markup("<p><strong>{} {}</strong></p>").format(self.headline, self.verdict)
        rest = (Markup("<p>{}</p>").format(text) for text in (*self.details, *self.notes))
        return str(lead + Markup().join(rest))


def find(
    evidence: Evidence,
    terms: Terms,
    sinks: tuple[str, ...] = (),
    notes: tuple[str, ...] = (),
    fixed_layers: tuple[str, ...] = (),
    bottlenecks: tuple[Bottleneck, ...] = (),
) -> Finding:
    """The finding of some evidence. The other arguments are its fields of those names."""
    parts = "median", "sharpness", "popularity", "structure"
    numbers: dict[str, Any] = {name: evidence.level(name) for name in (*parts, "sink_share")}
    if evidence.has_sinks:
        numbers |= {
            name: evidence.level(name) for name in ("sinkless_median", "sinkless_structure")
        }
        numbers["idle"] = tuple(dict.fromkeys(head[1:] for head in evidence.idle_heads))
    if len(evidence.steps) > 1:
        numbers |= {f"{name}_change": evidence.change(name) for name in parts}
        numbers["heads"] = changed_heads(evidence)
        if differs(numbers["median_change"]):
            numbers["span"] = busiest_span(evidence.units["median"].groupby("step").mean())
    span, heads = numbers.get("span"), numbers.get("heads", ())
    words = Sentences(evidence, terms, sinks, span, heads, fixed_layers, bottlenecks)
    return Finding(
        words.headline(),
        words.verdict(),
        tuple(words.details()),
        notes,
        tuple(evidence.steps),
        evidence.runs,
        evidence.graphs,
        sinks=sinks,
        has_structure=evidence.has_structure(sinkless=evidence.has_sinks),
        fixed_layers=fixed_layers,
        bottlenecks=bottlenecks,
        **numbers,
    )
