"""The rules that find over-smoothing, vanishing gradients, short reach and over-squashing.

Their thresholds were set on one part of the models in `experiments/diagnosis`, and tested on
another.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from decurve.arrays import Bools, Floats
from decurve.phrases import counted, joined, plural
from decurve.report.diagnosis.bottleneck_edges import squashing_edges
from decurve.report.diagnosis.influence import Influence
from decurve.report.finding.wording import number, percent

SMOOTHING, VANISHING = "over-smoothing", "vanishing gradient"
OUT_OF_REACH, SQUASHING = "out of reach", "over-squashing"

COLLAPSED = 0.995
FAINT = 1e-2
SQUASHED = 0.05
# A collapse is the layers' doing if they leave at most this share of the first states' spread.
_LEFT_BY_LAYERS = 0.1
# States whose collapse falls below this again have recovered.
_RECOVERED = 0.9
# First states that differ by less than this were alike before any layer.
_LEAST_SPREAD = 1e-4
_DEEP, _DEAD, _BEYOND_IGNORING = 10, 1e-9, 1e-4
# Far nodes are blended if none has more than this share of their influence. That counts where the
# output reads at most two nodes of a graph, and gives no class this much probability.
_BLENDED, _MOST_READ, _UNDECIDED = 0.3, 2, 0.7
_NAMED_EDGES = 3

REMEDIES = {
    SMOOTHING: "Give each layer the first state back, as GCNII and APPNP do, or add residual "
    "connections with a norm, or take fewer hops.",
    VANISHING: "Add residual connections with a norm. Replace any sigmoid by tanh or ReLU, and "
    "start the weights at a gain of 1.",
    OUT_OF_REACH: "Pass messages over at least {hops}, with more layers, and check that the edges "
    "lead toward the nodes that need them.",
    SQUASHING: "Add attention over all nodes, as GPSConv does. Over a few hops it may be enough to "
    'let each node choose among its messages, with GATv2Conv or aggr="max".',
}


class Symptoms(NamedTuple):
    """What was measured on a model.

    Attributes:
        layers: each layer's name, collapse and signal.
        influence: that of the nodes on each other.
        signal: the signal at the first state.
        collapse: each layer's collapse, as far as it matters to the output. Where that is not one
            for each node, it is taken over the whole batch.
        last_collapse: the same at the last layer, or at the head after it if that is lower.
        is_bypassed: whether much of the signal goes around the most collapsed layer.
        mixing_layers: how many of the layers are known to pass messages.
        after_pooling: the first layer that works on pooled nodes, before which the influence ends.
        confidence: the median probability of the likeliest class, if the outputs are logits.
    """

    layers: pd.DataFrame
    influence: Influence
    signal: float
    collapse: Floats
    last_collapse: float
    is_bypassed: bool
    mixing_layers: int
    after_pooling: str
    confidence: float


class Problem(NamedTuple):
    kind: str
    where: str
    evidence: str
    remedy: str


def problems_of(symptoms: Symptoms, needs: int | None) -> list[Problem]:
    """The model's problems. Those of distance need to know how far the task must see.

    A model that cannot see its answer learns to ignore its input, which blurs its states and
    weakens its signal. So a short reach is named alone, and beside over-squashing only a much worse
    collapse or signal counts.
    """
    if needs is None or symptoms.after_pooling:
        return _of_depth(symptoms)
    if short := _out_of_reach(symptoms, needs):
        return [short]
    hops, severe = hops_to_cross(symptoms.influence, needs), _of_depth(symptoms, _BEYOND_IGNORING)
    if symptoms.signal < _DEAD:  # The influence has died out with the gradient.
        return _of_depth(symptoms)
    strongest = _strongest(symptoms.influence, hops)
    evidence = _drowned(symptoms, hops, strongest)
    if not (evidence or severe):
        evidence = _undecided(symptoms, hops, strongest)
    if not evidence:
        return _of_depth(symptoms)
    return [*severe, _squashing(symptoms.influence, hops, evidence)]


def _of_depth(symptoms: Symptoms, strictness: float = 1.0) -> list[Problem]:
    vanishing = _vanishing(symptoms, strictness)
    # Without a gradient, even a shallow model's states end as its biases.
    may_smooth = not vanishing or len(symptoms.layers) >= _DEEP
    found = _smoothing(symptoms, strictness) if may_smooth else None, vanishing
    return [problem for problem in found if problem]


def hops_to_cross(influence: Influence, needs: int) -> int:
    """`needs`, or as far as the graphs go."""
    return min(needs, int(influence.read_shells["hops"].max()))


def _smoothing(symptoms: Symptoms, strictness: float) -> Problem | None:
    spread = 1 - np.nan_to_num(symptoms.collapse)
    if not len(spread) or spread[0] <= _LEAST_SPREAD:
        return None
    collapsed = spread <= min((1 - COLLAPSED) * strictness, _LEFT_BY_LAYERS * spread[0])
    lasts = symptoms.last_collapse >= (COLLAPSED if symptoms.is_bypassed else _RECOVERED)
    if not (collapsed.any() and lasts):
        return None
    names, first = _names(symptoms), int(collapsed.argmax())
    evidence = (
        f"The nodes' states come to point one way: their mean cosine is {number(1 - spread[0])} on "
        f"entering {names[0]}, and {1 - spread[first]:.4f} on entering {names[first]}."
    )
    return Problem(SMOOTHING, _runs(names, collapsed), evidence, REMEDIES[SMOOTHING])


def _vanishing(symptoms: Symptoms, strictness: float) -> Problem | None:
    if symptoms.signal >= FAINT * strictness:
        return None
    faint = symptoms.layers["signal"].to_numpy() < FAINT
    where = _runs(_names(symptoms), faint) if faint.any() else "before the first layer"
    evidence = (
        f"The signal that reaches the first state is {symptoms.signal:.0e}, where working models "
        "have about 1 or more."
        if symptoms.signal
        else "No gradient at all reaches the first state, as when a layer's ReLUs are all dead."
    )
    return Problem(VANISHING, where, evidence, REMEDIES[VANISHING])


def _out_of_reach(symptoms: Symptoms, needs: int) -> Problem | None:
    influence, layers = symptoms.influence, symptoms.mixing_layers
    hops, shells = hops_to_cross(influence, needs), influence.read_shells
    if not hops:
        evidence = "No node that the output reads has an edge."
        return Problem(OUT_OF_REACH, "everywhere", evidence, "Check the batch's `edge_index`.")
    felt = shells.loc[shells["strongest"] > 0, "hops"]
    # Where no influence is left to measure, the layers tell how far it could go.
    reach = layers if felt.empty else int(felt.max())
    is_dead = symptoms.signal < _DEAD
    if reach >= hops or (layers >= hops and (influence.is_undirected or is_dead)):
        return None
    if is_dead and not layers:
        return None
    evidence = (
        f"No node that the output reads is moved by one more than {counted(reach, 'hop')} away, "
        f"and the task needs {needs}."
    )
    remedy = REMEDIES[OUT_OF_REACH].format(hops=counted(hops, "hop"))
    return Problem(OUT_OF_REACH, f"beyond {counted(reach, 'hop')}", evidence, remedy)


def _strongest(influence: Influence, hops: int) -> float:
    """For a typical node, the greatest influence from that far away over the greatest of all."""
    shells = influence.read_shells
    # Where edges have a direction, some nodes are not meant to hear from that far.
    heard = shells if influence.is_undirected else shells[shells["strongest"] > 0]
    return float(heard[heard["hops"] >= hops].groupby("receiver")["strongest"].max().median())


def _drowned(symptoms: Symptoms, hops: int, strongest: float) -> str:
    """A sentence that shows that near nodes drown out the far ones, if they do.

    A strong signal makes up for a small share only if it decides the output. A model that has
    learnt its training set by heart has a strong signal too.
    """
    gain = 1 if symptoms.confidence < _UNDECIDED else max(symptoms.signal, 1)
    if not strongest * gain < SQUASHED:
        return ""
    return (
        f"From {counted(hops, 'hop')} away, the strongest node has {percent(strongest)} of the "
        "influence of the strongest nearer one."
    )


def _undecided(symptoms: Symptoms, hops: int, strongest: float) -> str:
    """The evidence that far nodes reach the one that is read too weakly, or only as a blend.

    A task that wants their average has the same Jacobian. Only the output tells the two apart.
    """
    influence = symptoms.influence
    reads_single_nodes = np.bincount(influence.graph_of, influence.is_read).max() <= _MOST_READ
    if not (reads_single_nodes and symptoms.confidence < _UNDECIDED):
        return ""
    undecided = f"the output is undecided: its likeliest class gets {percent(symptoms.confidence)}."
    if (effect := strongest * symptoms.signal) < SQUASHED:
        return (
            f"No node {counted(hops, 'hop')} away has a signal over {effect:.0e}, and {undecided}"
        )
    shells = influence.read_shells
    far = shells[(shells["hops"] == hops) & (shells["share"] > 0)].median()
    if not far["leader"] <= _BLENDED:
        return ""
    return (
        f"The {far['nodes']:.0f} nodes that are {counted(hops, 'hop')} away arrive as a blend, "
        f"of which none has over {percent(far['leader'])}, and {undecided}"
    )


def _squashing(influence: Influence, hops: int, evidence: str) -> Problem:
    edges = squashing_edges(influence, hops)
    if edges.empty:
        evidence += " No edge of negative curvature is to blame."
        return Problem(SQUASHING, "all along the paths", evidence, REMEDIES[SQUASHING])
    named = [f"{edge.source}–{edge.target}" for edge in edges[:_NAMED_EDGES].itertuples()]
    worst, rest = edges.iloc[0], len(edges) - len(named)
    evidence += (
        f" Edge {named[0]} has curvature {number(worst['curvature'])}, and "
        f"{percent(worst['kept'])} of the influence gets across it."
    )
    where = f"{plural(len(edges), 'edge')} {joined(named + [f'{rest} more'] * bool(rest))}"
    return Problem(SQUASHING, where, evidence, REMEDIES[SQUASHING])


def _names(symptoms: Symptoms) -> list[str]:
    """A layer that shows its weights to a Tap is named after that, which a sentence can spare."""
    return [name.removesuffix(".tap") for name in symptoms.layers["layer"]]


def _runs(names: list[str], chosen: Bools) -> str:
    """The chosen layers, as "a to c and f"."""
    bounds = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return joined([" to ".join(dict.fromkeys([names[a], names[b - 1]])) for a, b in bounds])
