"""A finding in words that a newcomer can read. A word is explained where it is first used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from decurve.phrases import joined
from decurve.report.finding.bottlenecks import Bottleneck
from decurve.report.finding.changes import HeadChange, Span
from decurve.report.finding.evidence import NO_CHANGE, Evidence
from decurve.report.finding.intervals import Estimate
from decurve.report.finding.wording import Terms, adding_up, digits_for, number, percent
from decurve.trace.provenance import RUNNING
from decurve.trace.simple_measures import PARKED_SHARE

_PARTS = "sharpness", "popularity", "structure"


@dataclass(frozen=True)
class Sentences:
    """The words for some evidence. The other fields are those of a `Finding`."""

    evidence: Evidence
    terms: Terms
    sinks: Sequence[str]
    span: Span | None
    heads: Sequence[HeadChange]
    fixed_layers: Sequence[str]
    bottlenecks: Sequence[Bottleneck]

    def headline(self) -> str:
        """The main result, after anything that a reader must know in order to judge it."""
        sentences = []
        if self._flows and self.evidence.rule == RUNNING:
            sentences.append(
                "This was recorded by decurve 0.1.0, in which the running statistics of "
                "batch normalisation can move curvature without any learning."
            )
        if self.sinks:
            sentences.append(self._about_sinks())
        return " ".join([*sentences, self._result()])

    def verdict(self) -> str:
        """The three parts of the change, or of the level where nothing changed."""
        evidence = self.evidence
        if not evidence.has_controls:
            return (
                f"The {self.terms.graph} alone fixes the weights of every layer, as in GCN and "
                "GIN, so this number describes its shape and nothing that was learned. "
                f"{self._about_bottlenecks()}"
            )
        if self._splits_change:
            parts = self._split(self._change_parts, of_change=True)
            doubt = "" if self._is_one_graph else _doubt(evidence.structure_changed)
            needs_level = self._is_one_graph or evidence.has_sinks
            return f"Of that change, {parts}{doubt}." + f" {self._last_level()}" * needs_level
        view = "sinkless_" * evidence.has_sinks
        scope = f"the level at {self._last_step}" if self._flows else "the median"
        return (
            f"Of {scope}{' without the sinks' * evidence.has_sinks}, "
            f"{self._split(self._level_parts(view))}{self._doubt_of_level(view)}."
        )

    def details(self) -> Iterator[str]:
        evidence, terms = self.evidence, self.terms
        yield self._what_was_measured()
        if evidence.has_controls:
            yield self._the_three_parts()
        if len(evidence.repeats):
            yield self._about_repeats()
        if evidence.has_controls and self.fixed_layers:
            yield (
                f"The {terms.graph} alone fixes the weights of {terms.layers(self.fixed_layers)}, "
                f"which these numbers leave out. {self._about_bottlenecks()}"
            )
        if evidence.never_changed and evidence.has_controls:
            yield (
                "The weights never changed, so there is no flow to follow. Either the model does "
                "not learn them, or it has learned nothing."
            )
        elif self._flows and not self._is_one_graph:
            yield " ".join(filter(None, [self._when(), self._where()]))
        elif len(evidence.steps) == 1 and evidence.recorded_steps > 1:
            yield f"Only one {terms.step} can be compared, so nothing is known of a change."
        yield self._other_measures()
        if evidence.has_sinks:
            yield (
                f"A sink raises curvature, because every {terms.node} takes from it, and so hides "
                f"structure among the other {terms.nodes}. Without the sinks, each {terms.node}'s "
                "other weights are scaled to sum to 1, and the numbers above leave out idle heads."
            )
        elif self.sinks:
            yield (
                f"Popular {terms.nodes} can hide structure among the others. None is left out "
                "here, but those that you name with --sinks will be."
            )
        if evidence.last["achieved"].notna().any():
            yield self._about_contraction()

    @property
    def _flows(self) -> bool:
        return len(self.evidence.steps) > 1 and not self.evidence.never_changed

    @property
    def _is_one_graph(self) -> bool:
        return len(self.evidence.last) == 1

    @property
    def _splits_change(self) -> bool:
        return self._flows and (self.span is not None or self._is_one_graph)

    @property
    def _last_step(self) -> str:
        return f"{self.terms.step} {self.evidence.steps[-1]}"

    @cached_property
    def _digits(self) -> int:
        digits = digits_for(self.evidence.change("median").value) if self._splits_change else 2
        # A change that was not tested does not earn a second figure.
        return max(digits - self._is_one_graph, 2)

    @property
    def _with_shape(self) -> str:
        """In a sparse layer, the shuffled control keeps the edges, and so their curvature."""
        is_sparse = self.evidence.last_heads["sparse"].any()
        return f"the {self.terms.graph}'s own shape together with " if is_sparse else ""

    @cached_property
    def _ends(self) -> list[float]:
        tables = self.evidence.first, self.evidence.last
        return [round(float(table["median"].mean()), self._digits) for table in tables]

    def _level_parts(self, view: str) -> list[float]:
        """`view` is the prefix of the columns: "sinkless_", or none."""
        total, *parts = (self.evidence.level(view + name).value for name in ("median", *_PARTS))
        return adding_up(parts, round(total, self._digits), self._digits)

    @cached_property
    def _change_parts(self) -> list[float]:
        parts = [self.evidence.change(name).value for name in _PARTS]
        return adding_up(parts, self._ends[1] - self._ends[0], self._digits)

    def _signed(self, value: float) -> str:
        return number(value, self._digits, "+")

    def _interval(self, estimate: Estimate, shown: float, sign: str = "+", scope: str = "") -> str:
        """`shown` is the estimate as it was rounded to fit a sum, and must lie within."""
        if not estimate.has_interval:
            return ""
        ends = min(estimate.low, shown), max(estimate.high, shown)
        low, high = (number(end, self._digits, sign) for end in ends)
        return f" (95% interval {low} to {high}{scope})"

    def _result(self) -> str:
        evidence, terms = self.evidence, self.terms
        start, end = (number(value, self._digits) for value in self._ends)
        if not self._flows:
            when = f" at every recorded {terms.step}" * evidence.never_changed
            if not evidence.has_sinks:
                return f"Median curvature is {end}{when}."
            sinkless = number(evidence.level("sinkless_median").value)
            return f"Median curvature is {sinkless} without the sinks and {end} with them{when}."
        if self._is_one_graph:
            result = f"on this one {terms.graph}, median curvature went from {start} to {end}."
        elif self.span is None:
            result = f"curvature did not clearly change: {start}, then {end}."
        else:
            moved = "fell" if evidence.change("median").value < 0 else "rose"
            result = f"curvature {moved} from {start} to {end}."
        return f"With the sinks, {result}" if evidence.has_sinks else result[0].upper() + result[1:]

    def _about_sinks(self) -> str:
        evidence, terms, names = self.evidence, self.terms, joined(self.sinks)
        if not evidence.has_sinks:
            share = percent(evidence.level("sink_share").value)
            return f"Popular {terms.nodes} take {share} of the weight, chiefly {names}."
        share = percent(evidence.last_heads["parked_share"].mean())
        if len(self.sinks) == 1 and (evidence.last_heads["sinks"] <= 1).all():
            text = f"One {terms.node}, called a sink, takes {share} of the weight: {names}."
        else:
            text = (
                f"A few {terms.nodes}, called sinks, take {share} of the weight, chiefly {names}."
            )
        if not (idle := len(evidence.idle_heads)):
            return text
        heads = evidence.last_heads.groupby(["run", "layer", "head"]).ngroups
        return (
            f"{text} Of the {heads} heads, {idle} {'is' if idle == 1 else 'are'} idle: there, "
            f"every {terms.node} gives the sinks {percent(PARKED_SHARE)} of its weight or more."
        )

    def _split(self, parts: Sequence[float], of_change: bool = False) -> str:
        (sharpness, popularity, structure), terms = parts, self.terms
        first = self._signed(sharpness) if of_change else number(sharpness, self._digits)
        return (
            f"{first} comes from {'' if of_change else self._with_shape}sharpness (how uneven the "
            f"weights are), {self._signed(popularity)} from popularity (how far all {terms.nodes} "
            f"favour the same few), and {self._signed(structure)} from structure (which "
            f"{terms.node} takes from which)"
        )

    def _doubt_of_level(self, view: str) -> str:
        if not self.evidence.level(f"{view}structure").has_interval:
            return ", which was not tested"
        return _doubt(self.evidence.has_structure(sinkless=bool(view)))

    def _last_level(self) -> str:
        """The level at the last step, for a verdict that began with the change."""
        view = "sinkless_" * self.evidence.has_sinks
        median = number(self.evidence.level(f"{view}median").value, self._digits)
        return (
            f"Of the level at {self._last_step}{' without the sinks' * bool(view)}, {median}, "
            f"structure gives {self._signed(self._level_parts(view)[-1])}"
            f"{self._doubt_of_level(view)}."
        )

    def _about_bottlenecks(self) -> str:
        noun, is_alone = self.terms.graph, self.evidence.graphs == self.evidence.runs
        meaning = "edges between parts that little else joins"
        if not self.bottlenecks:
            return f"The {noun}{' has' if is_alone else 's have'} no bottlenecks, or {meaning}."
        named = [
            " – ".join(edge.names)
            + ("" if is_alone else f" in {noun} {edge.graph}")
            + f" ({number(edge.curvature)})"
            for edge in self.bottlenecks
        ]
        return (
            f"Bottlenecks are {meaning}. The narrowest, by a curvature that is made to find them, "
            f"{'are' if len(named) > 1 else 'is'} {joined(named)}."
        )

    def _what_was_measured(self) -> str:
        evidence, terms, (start, end) = self.evidence, self.terms, self._ends
        scope = (
            f", over {evidence.runs} {terms.runs}"
            if evidence.runs > 1
            else f", over {evidence.graphs:,} {terms.graph}s; it covers one run, not other seeds"
        )
        over = "the heads" if self._is_one_graph else f"the heads and {terms.graph}s"
        what = f"The curvature given here is the median of a head's pairs, averaged over {over}."
        if not self._flows:
            if self._is_one_graph:
                return f"{what} It holds for this {terms.graph}, and may differ on others."
            interval = self._interval(evidence.level("median"), end, "-", scope)
            it = "With the sinks, it" if evidence.has_sinks else "It"
            return f"{what} {it} is {number(end, self._digits)}{interval}."
        change = (
            f"{what} From {terms.step} {evidence.steps[0]} to {self._last_step} it changed by "
            f"{self._signed(end - start)}"
        )
        if self._is_one_graph:
            return (
                f"{change}. One {terms.graph} cannot tell such a change from chance. To test it, "
                f"record several {terms.graph}s or several seeds."
            )
        return f"{change}{self._interval(evidence.change('median'), end - start, scope=scope)}."

    def _the_three_parts(self) -> str:
        # One graph is tested only without its sinks.
        view = "sinkless_" * (self.evidence.has_sinks and self._is_one_graph)
        (sharpness, popularity, structure), terms = self._level_parts(view), self.terms
        level = "level" if self._flows else "median"
        scope = f" at {self._last_step}" * self._flows
        if self.evidence.has_sinks:
            scope += " without the sinks" if view else " with the sinks"
        return (
            f"Two controls split the {level}{scope}. The shuffled control deals each "
            f"{terms.node}'s weights out at random, and gives {number(sharpness, self._digits)}: "
            f"that is {self._with_shape}sharpness. The matched control also keeps popular "
            f"{terms.nodes} popular, and adds {self._signed(popularity)}: that is popularity. The "
            f"rest of the {level} is structure: {self._signed(structure)}"
            f"{self._interval(self.evidence.level(f'{view}structure'), structure)}"
            f"{self._doubt_of_level(view)}."
        )

    def _about_repeats(self) -> str:
        return (
            f"That interval comes from dealing the matched control {len(self.evidence.repeats)} "
            f"more times. It says nothing of other {self.terms.graph}s."
        )

    def _about_contraction(self) -> str:
        bound, achieved = (self.evidence.level(name).value for name in ("bound", "achieved"))
        view = " without the sinks" if self.evidence.has_sinks else ""
        return (
            f"Here curvature is a guarantee: a head brings what two {self.terms.nodes} send closer "
            f"by at least the share κ of their distance. The median κ{view} is {number(bound)}, "
            f"and the median share that the heads really achieved is {number(achieved)}."
        )

    def _when(self) -> str:
        if self.span is None or len(self.evidence.steps) == 2:
            return ""
        if (self.span.start, self.span.end) == (self.evidence.steps[0], self.evidence.steps[-1]):
            return "The change was spread over the whole run."
        share = "All" if self.span.share >= 1 - NO_CHANGE else f"Most ({percent(self.span.share)})"
        return f"{share} of the change happened {self._between(self.span)}."

    def _where(self) -> str:
        if not self.heads:
            return "No head changed clearly beyond its control."
        named = [
            self.terms.head(head.layer, head.head)
            + (f" in {head.run}" if self.evidence.runs > 1 else "")
            + f" (by {number(head.change.value, 2, '+')}"
            + (f", mostly {self._between(head.span)})" if len(self.evidence.steps) > 2 else ")")
            for head in self.heads
        ]
        return f"Structure changed most in {joined(named)}."

    def _between(self, span: Span) -> str:
        return f"between {self.terms.step}s {span.start} and {span.end}"

    def _other_measures(self) -> str:
        def course(column: str) -> str:
            start, end = self.evidence.first[column].mean(), self.evidence.last[column].mean()
            if not self._flows:
                return f"is {number(end)}"
            digits = digits_for(end - start)
            return f"went from {number(start, digits)} to {number(end, digits)}"

        negative = percent(self.evidence.level("negative_share").value)
        return (
            f"{'With the sinks, the' if self.evidence.has_sinks else 'The'} mean, which a few very "
            f"low pairs can decide, {course('mean')}, and {negative} of the pairs "
            f"{'end up' if self._flows else 'are'} negative. The entropy of {self.terms.a_node}'s "
            f"weights, which is lower where they are sharper, {course('entropy')} nats."
        )


def _doubt(is_clear: bool) -> str:
    return "" if is_clear else ", which chance or the method's own error can explain"
