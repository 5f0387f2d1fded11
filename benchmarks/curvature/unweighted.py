"""Unweighted undirected networks.

Our time is the whole call for all edges. The peer is orcut (`faster-or-curvature`) on one thread,
with its graph built beforehand. On large networks it is timed on a sample of the edges.
"""

import networkx as nx

import decurve
from benchmarks import networks
from benchmarks.frame import cpu_time
from benchmarks.inputs import simple_matrix
from benchmarks.peers import orcut

USUAL = "cora.cites", "email-Eu-core.txt", "wikipedia-squirrel.csv.gz", "github.csv.gz"
HELD_OUT = "polblogs.gml", "wiki-Vote.txt.gz", "wikipedia-crocodile.csv.gz", "facebook-pages.csv.gz"


def beside_peer(name, omega, draw):
    seconds, result = cpu_time(lambda: decurve.curvature(omega), 10)
    return orcut.beside(f"{name}, {len(result):,} edges", omega, result, seconds, draw)


def lines(draw):
    decurve.curvature(nx.wheel_graph(500))
    side, nodes = draw.pick(150, 120), draw.pick(10_000, 7000)
    lattice = draw.pick(nx.triangular_lattice_graph, nx.hexagonal_lattice_graph)(side, side)
    yield beside_peer("lattice", nx.to_scipy_sparse_array(lattice, dtype=float), draw)
    yield beside_peer("random with hubs", networks.chung_lu(draw.rng(), nodes), draw)
    for file in draw.pick(USUAL, HELD_OUT):
        yield beside_peer(f"`{file}`", simple_matrix(file), draw)
