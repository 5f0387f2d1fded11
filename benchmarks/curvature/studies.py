"""Studies of many graphs.

Our time is the whole study, which for a cohort is reading, measuring and 9,999 permutations. The
peer is the same study written by hand, with POT's compiled solver for the curvature, SciPy for the
permutations, and NetworkX for one swap an edge. It is timed on a sample and scaled up. Its μ and
d, its correction and its matching of edges are not timed. `python -m benchmarks.graphs.studies`
times our commands by the clock, on all cores.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from scipy import stats

import decurve
from benchmarks.frame import Line, assert_equal_values, cpu_time, sampled
from benchmarks.graphs.studies import FLIGHTS, GROUPS, write_cohort
from benchmarks.peers import pot
from decurve.graph import to_networkx
from decurve.graph.arcs import arcs
from decurve.studies import cohort, compare, surprise
from decurve.studies.significance.null_models import Links, null_links

PEER_PAIRS, PEER_PERMUTATIONS, PEER_SWAPS = 1000, 200, 2000


def pot_seconds(graph, draw):
    """POT's time for all the edges of the largest strongly connected component."""
    weights = arcs(graph)[0].toarray()
    core = sorted(max(nx.strongly_connected_components(nx.DiGraph(weights)), key=len))
    weights = weights[np.ix_(core, core)]
    ours, (mu, d) = decurve.curvature(weights), pot.kernel_and_distances(weights)
    chosen = sampled(len(ours), PEER_PAIRS, draw)
    pairs = np.c_[ours.source, ours.target][chosen]
    seconds, values = cpu_time(lambda: pot.curvatures(mu, d, pairs, pot.cancelled), 1)
    assert_equal_values(ours.values[chosen], values)
    return seconds * len(ours) / len(chosen)


def scipy_seconds(many):
    values = many.values.reshape(len(many), -1)

    def welch(first, second, axis):
        return stats.ttest_ind(first, second, axis=axis, equal_var=False).statistic

    options = {"n_resamples": PEER_PERMUTATIONS, "batch": 20}
    seconds, _ = cpu_time(lambda: stats.permutation_test(np.split(values, 2), welch, **options), 1)
    return seconds * 9999 / PEER_PERMUTATIONS


def lines(draw):
    surprise(nx.les_miserables_graph(), nulls=19)
    for kind in "functional", "structural":
        with TemporaryDirectory() as folder:
            write_cohort(Path(folder), kind, draw.rng())
            first = cohort(folder)["subject-0"]
            peer = len(GROUPS) * pot_seconds(first, draw)
            measuring, many = cpu_time(lambda folder=folder: decurve.curvature(cohort(folder)), 1)
        testing, _ = cpu_time(lambda many=many: compare(many, GROUPS), 1)
        name = f"40 {kind} connectomes of 68 regions, compared"
        yield Line(name, measuring + testing, "POT, SciPy", peer + scipy_seconds(many))

    flights = decurve.read_graph(FLIGHTS)
    network = to_networkx(flights).to_undirected()
    swapping, _ = cpu_time(lambda: nx.double_edge_swap(network, PEER_SWAPS, 10**6, seed=0), 1)
    for null, swaps in [("degrees", network.number_of_edges()), ("weights", 0)]:
        (links,) = null_links(Links.of(arcs(flights)[0]), null, 1, draw.seed)
        each = (
            pot_seconds(links.to_graph(flights.nodes, True), draw) + swapping * swaps / PEER_SWAPS
        )
        seconds, _ = cpu_time(lambda null=null: surprise(flights, null, seed=draw.seed), 1)
        yield Line(
            f"flights, 100 nulls ({null})", seconds, "POT" + ", NetworkX" * bool(swaps), 101 * each
        )
