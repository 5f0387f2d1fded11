"""What a page holds of its graphs and heads, and what it leaves out to stay small."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from decurve import report, trace
from decurve.report.finding.wording import Terms
from decurve.report.page.explorer.budget import COARSE, FINE, allot
from decurve.report.page.explorer.contents import explorer
from tests.report.page.reader import data_of
from tests.trace.recording import dense, ring, sharpening

EDGES = np.linspace(-1, 1, 5)


def flow(graphs, layers, heads, nodes, kind="curc", sampled=False, sinks=0):
    places = product(range(graphs), range(layers), range(heads))
    rows = pd.DataFrame(places, columns=["graph", "layer", "head"])
    sizes = {"nodes": nodes, "pairs": nodes * (nodes - 1), "undefined_pairs": 0}
    return rows.assign(kind=kind, sampled=sampled, sinks=sinks, **sizes)


def test_the_opening_graph_gets_every_step_and_the_others_the_first_and_the_last():
    found = allot(flow(32, 4, 4, 23), list(range(12)), 5, Terms("epoch"))
    opening, other = found.shares[5], found.shares[0]
    assert (len(found.shares), opening.steps, opening.bits) == (32, list(range(12)), FINE)
    assert (other.steps, other.bits) == ([0, 4, 7, 11], COARSE)
    assert "4 epochs of each graph other than graph 5" in found.remark


@pytest.mark.parametrize(
    "rows",
    [
        flow(1, 12, 12, 128, "ollivier", sinks=1),
        flow(1, 12, 12, 197, sampled=True, sinks=9),
        flow(32, 10, 8, 25),
    ],
    ids=["language", "vision", "molecules"],
)
def test_every_graph_of_a_large_model_is_held_whole(rows):
    found = allot(rows, [0], 0, Terms())
    assert (len(found.shares), found.most_nodes, found.remark) == (rows["graph"].nunique(), 300, "")


def test_too_much_is_cut_first_in_nodes_and_then_in_graphs():
    assert allot(flow(4, 24, 16, 256), [0], 0, Terms()).most_nodes < 256
    found = allot(flow(200, 10, 8, 23), [0], 199, Terms())
    assert 199 in found.shares
    assert f"{len(found.shares)} of the 200 graphs" in found.remark


def test_a_small_budget_keeps_every_head_at_the_last_step(tmp_path):
    run = report.Run(sharpening(tmp_path, steps=range(4)))
    held = explorer(run, EDGES, graph=1, budget=4500)
    steps = [sorted({frame["step"] for frame in graph["frames"]}) for graph in held["graphs"]]
    assert steps == [[3], [0, 3], [3]]
    assert "2 of the 4 recorded steps of graph 1 and the last step of each" in held["remark"]
    lowest = run.flow.query("step == 3")["min"].sort_values().tolist()
    assert [pair["curvature"] for pair in held["lowest"]] == pytest.approx(lowest)


def test_a_large_graph_is_shown_around_its_lowest_pair(tmp_path):
    trace.write_step(tmp_path, 0, [ring(400, seed=0), dense([[1.0]], "pooled")])
    [run] = data_of(report.write_report(tmp_path))["runs"]
    [scene], [pair] = run["graphs"][0]["scenes"], run["lowest"]
    assert (scene["total"], len(scene["nodes"])) == (400, 48)
    assert {int(pair["receiver"]), int(pair["sender"])} <= set(scene["nodes"])
