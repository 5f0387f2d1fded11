"""Sparse graphs.

Our time is the whole call for all edges. The peer is SciPy's Dijkstra from each node, which stops
at three times the longest edge where the graph is undirected, and POT's compiled solver on the
positive and negative parts of μ_x − μ_y. It is timed on a sample of the edges and scaled up, and
its μ is not timed. On undirected graphs orcut is a second peer. Growth is for ten times as many
nodes.
"""

from functools import partial
from time import process_time

import networkx as nx
import numpy as np
from scipy.sparse import csgraph

import decurve
from benchmarks import networks
from benchmarks.frame import Line, assert_equal_values, cpu_time, sampled
from benchmarks.inputs import DATA, NETWORKS
from benchmarks.peers import orcut, pot
from decurve.geometry import mean_transition_kernel
from decurve.graph.arcs import arcs

PEER_EDGES = 24


def largest_component(omega):
    labels = csgraph.connected_components(omega, connection="strong")[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    return omega[nodes][:, nodes].sorted_indices()


def by_peer(omega, x, y):
    """The curvatures of some edges, the seconds for each search, and those for each transport."""
    mu, forward = mean_transition_kernel(omega), omega.power(-1)
    limit = np.inf if (omega != omega.T).nnz else 3 * forward.data.max()
    backward, values, searches, searching, moving = forward.T.tocsr(), [], 0, 0.0, 0.0
    for u, v in zip(x, y, strict=True):
        # The searches start from the smaller neighbourhood.
        lengths, u, v = (forward, u, v) if mu[[u]].nnz <= mu[[v]].nnz else (backward, v, u)
        here, there, start = mu[[u]], mu[[v]], process_time()
        d = csgraph.dijkstra(lengths, indices=[u, *here.indices], limit=limit)
        searches, searching = searches + len(d), searching + process_time() - start
        # The nodes of the smaller measure come first, so that their rows are all that is needed.
        nodes = np.r_[here.indices, np.setdiff1d(there.indices, here.indices)]
        masses = (each.toarray()[0, nodes] for each in (here, there))
        seconds, cost = cpu_time(partial(pot.cancelled, *masses, d[1:].take(nodes, 1)))
        moving += seconds
        values.append(1 - cost / d[0, v])
    return values, searching / searches, moving / len(x)


def beside_peers(name, omega, draw, larger=None):
    omega = largest_component(omega)
    seconds, result = cpu_time(lambda: decurve.curvature(omega))
    chosen = sampled(len(result), PEER_EDGES, draw)
    values, search, transport = by_peer(omega, result.source[chosen], result.target[chosen])
    assert_equal_values(result.values[chosen], values)
    growth = None if larger is None else cpu_time(lambda: decurve.curvature(larger))[0] / seconds
    peer = search * omega.shape[0] + transport * len(result)
    name = f"{name}, {omega.shape[0]:,} nodes"
    yield Line(name, seconds, "SciPy and POT", peer, growth)
    if not (omega != omega.T).nnz:
        yield orcut.beside(name, omega, result, seconds, draw)


def shapes(draw):
    """The name of each, its matrix, and that of ten times the nodes or None."""
    rng, seed, n = draw.rng(), draw.seed, draw.pick(10_000, 7000)
    weighted = partial(networks.weighted, rng)
    for dimensions in draw.pick((10, 2), (20, 3)):
        cloud = networks.nearest_neighbours(rng, n, dimensions)
        yield f"15 nearest neighbours in {dimensions} dimensions", cloud, None
    for nodes in n // 5, 4 * n // 5:
        hubs = nx.barabasi_albert_graph(nodes, draw.pick(5, 4), seed)
        yield "weighted Barabási–Albert", weighted(hubs), None
    hubs = nx.barabasi_albert_graph(n // 2, 3, seed)
    yield "the same with heavy-tailed weights", weighted(hubs, draw.pick(3, 2)), None
    ring = nx.watts_strogatz_graph(n // 2, draw.pick(10, 8), draw.pick(0.1, 0.3), seed)
    yield "directed small world", weighted(networks.one_way(rng, ring)), None
    two_sides = nx.bipartite.random_graph(n // 30, n // 2, 0.015, seed)
    yield "weighted bipartite", weighted(two_sides), None
    side = round(n**0.5)
    yield "weighted grid", networks.grid(rng, side), networks.grid(rng, round(side * 10**0.5))
    yield "roads", networks.roads(rng, n), networks.roads(rng, 10 * n)
    for name, build, deviation in [
        ("weighted tree", lambda size: nx.barabasi_albert_graph(size, 1, seed), 1),
        ("weighted hub with chains", lambda size: networks.spider(size // 4, 4), 1),
        ("weighted wheel", nx.wheel_graph, None),
        ("unweighted star", nx.star_graph, 0),
    ]:
        yield name, weighted(build(n // 2), deviation), weighted(build(5 * n), deviation)


def lines(draw):
    for deviation in 0, 1, 9:
        decurve.curvature(networks.weighted(draw.rng(), nx.wheel_graph(500), deviation))
    decurve.curvature(networks.weighted(draw.rng(), nx.DiGraph(nx.wheel_graph(500))))
    for name, omega, larger in shapes(draw):
        yield from beside_peers(name, omega, draw, larger)
    usual = [("flights-airport.csv", {}), ("soc-sign-bitcoinotc.csv.gz", {"weight": 3})]
    usual += [("email-Eu-core.txt", {}), ("cora.cites", {"directed": False})]
    others = [("polblogs.gml", {}), ("celegansneural.gml", {}), ("wiki-Vote.txt.gz", {})]
    for file, options in draw.pick(usual, others):
        omega, _ = arcs(decurve.read_graph(NETWORKS / file, **options))
        yield from beside_peers(f"`{file}`", omega, draw)
    file = draw.pick("strucMatrix_ctx.csv", "strucMatrix_ctx_schaefer_400.csv.gz")
    omega, _ = arcs(decurve.read_graph(DATA / "connectome" / file))
    yield from beside_peers("structural connectome", omega, draw)
