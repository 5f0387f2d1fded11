"""Keeping a page small: which steps of which graphs it holds, and with how many bits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from decurve.phrases import joined
from decurve.report.analysis.scene import MOST_NODES, nodes_shown
from decurve.report.analysis.summaries import evenly_chosen
from decurve.report.finding.wording import Terms

BUDGET = 3_000_000
"""The bytes of matrices that a page aims at. As text they take a third more."""

FINE, COARSE = 16, 8
"""The bits of a matrix's cell."""

STRONGEST_SENDERS = 5
"""How many senders are held for each token of a text whose matrices are cut short."""

# One step of every graph and head matters more than a small file, up to this many budgets.
_MOST_BUDGETS = 4
_MOST_STEPS, _FEWEST_FINE_STEPS = 40, 6
_BYTES_BESIDE_MATRICES = 150
_CROPS = MOST_NODES, 128, 64, 32


@dataclass(frozen=True)
class Share:
    """What the page holds of one graph."""

    steps: list[int]
    bits: int


@dataclass(frozen=True)
class Allotment:
    """The share of each graph that is held, and the size past which a graph is shown in part."""

    shares: dict[int, Share]
    most_nodes: int
    remark: str


def allot(
    rows: pd.DataFrame, steps: list[int], default: int, terms: Terms, budget: int = BUDGET
) -> Allotment:
    """Divide a budget among the graphs of the flow table's `rows`, of which `steps` are wanted.

    First every head of every graph gets its last step. Then the `default` graph gets more steps and
    more precision, and what is left goes to more steps of the others.
    """
    heads = rows.drop_duplicates(["graph", "layer", "head"], keep="last")
    for most_nodes in _CROPS:
        costs = _bytes_of_a_step(heads, most_nodes)
        if costs.sum() <= _MOST_BUDGETS * budget:
            break
    own, others = costs[default], costs.drop(default)
    others = others[own + others.cumsum() <= _MOST_BUDGETS * budget]

    spare = max(budget - others.sum(), budget / 2) if len(others) else budget
    wanted = min(len(steps), _MOST_STEPS)
    bits = FINE if 2 * own * min(wanted, _FEWEST_FINE_STEPS) <= spare else COARSE
    own *= bits // COARSE
    # Without its first step, a run that changes would have nothing to compare the last with.
    fewest = 2 if 2 * own + others.sum() <= _MOST_BUDGETS * budget else 1
    first = Share(evenly_chosen(steps, int(np.clip(spare // own, fewest, _MOST_STEPS))), bits)

    rounds = (budget - own * len(first.steps)) // max(others.sum(), 1)
    rest = Share(
        evenly_chosen(first.steps, int(np.clip(rounds, 1, _MOST_STEPS))),
        bits if rounds >= 2 * len(first.steps) else COARSE,
    )
    cuts, unit, noun = [], terms.step, terms.graph
    if len(others) + 1 < len(costs):
        cuts.append(f"{len(others) + 1:,} of the {len(costs):,} {noun}s")
    if len(first.steps) < len(steps):
        cuts.append(f"{len(first.steps)} of the {len(steps)} recorded {unit}s of {noun} {default}")
    if len(others) and len(rest.steps) < len(steps):
        which = f"{len(rest.steps)} {unit}s" if len(rest.steps) > 1 else f"the last {unit}"
        cuts.append(f"{which} of each {noun} other than {noun} {default}")
    remark = f"To keep the file small, it holds {joined(cuts)}." if cuts else ""
    return Allotment({default: first} | dict.fromkeys(others.index, rest), most_nodes, remark)


def _bytes_of_a_step(heads: pd.DataFrame, most_nodes: int) -> pd.Series:
    """About what one step of each graph takes, at a byte for each weight and each curvature."""
    shown = heads["nodes"].map(lambda total: nodes_shown(total, most_nodes))
    cells = np.minimum(shown**2, heads["pairs"] + heads["undefined_pairs"] + heads["nodes"])
    is_cut_text = (shown < heads["nodes"]) & heads["sampled"]
    # Empty cells take almost nothing: half of a causal matrix, and most of a sampled one.
    cells = cells.where(heads["kind"] != "ollivier", cells / 2)
    of_nodes = 2 * shown + 3 * STRONGEST_SENDERS * heads["nodes"] * is_cut_text
    of_a_view = cells * np.where(heads["sampled"], 0.1, 1) + of_nodes + _BYTES_BESIDE_MATRICES
    return (cells + of_a_view * (1 + (heads["sinks"] > 0))).groupby(heads["graph"]).sum()
