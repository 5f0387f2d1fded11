"""Unweighted undirected networks.

Our time is the whole call for all edges. The peer is orcut (`faster-or-curvature`) on one thread,
with its graph built beforehand.
"""

import networkx as nx
import numpy as np
import orcut
from scipy import sparse

import decurve
from benchmarks import networks
from benchmarks.frame import Line, assert_equal_values, cpu_time
from benchmarks.inputs import simple_network

USUAL = "cora.cites", "email-Eu-core.txt", "wikipedia-squirrel.csv.gz", "github.csv.gz"
HELD_OUT = "polblogs.gml", "wiki-Vote.txt.gz", "wikipedia-crocodile.csv.gz", "facebook-pages.csv.gz"


def beside_peer(name, omega):
    seconds, result = cpu_time(lambda: decurve.curvature(omega))
    theirs = orcut.Graph.from_edges(np.c_[result.source, result.target])
    peer_seconds, values = cpu_time(lambda: orcut.curvature(theirs, "nonlazy", n_jobs=1))
    ours = sparse.csr_array((result.values, (result.source, result.target)), omega.shape)
    assert_equal_values((ours + ours.T)[tuple(theirs.edges.T)], values)
    return Line(f"{name}, {len(result):,} edges", seconds, "orcut", peer_seconds)


def lines(draw):
    decurve.curvature(nx.wheel_graph(500))
    side, nodes = draw.pick(150, 120), draw.pick(10_000, 7000)
    lattice = draw.pick(nx.triangular_lattice_graph, nx.hexagonal_lattice_graph)(side, side)
    yield beside_peer("lattice", nx.to_scipy_sparse_array(lattice, dtype=float))
    yield beside_peer("random with hubs", networks.chung_lu(draw.rng(), nodes))
    for file in draw.pick(USUAL, HELD_OUT):
        omega = nx.to_scipy_sparse_array(simple_network(file), dtype=float)
        yield beside_peer(f"`{file}`", sparse.csr_array(omega))
