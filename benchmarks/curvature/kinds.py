"""The other kinds of curvature, gradients and proofs.

Each peer is the plainest exact way with NumPy, SciPy or POT. Growth is for ten times as many edges.
"""

from functools import partial

import networkx as nx
import numpy as np
import ot
import torch

import decurve
from benchmarks import networks
from benchmarks.frame import Line, assert_equal_values, cpu_time, sampled
from benchmarks.inputs import NETWORKS, random_attention
from benchmarks.peers import pot


def small_world(nodes, draw):
    graph = nx.powerlaw_cluster_graph(nodes, draw.pick(5, 4), 0.3, seed=draw.seed)
    return nx.to_scipy_sparse_array(graph, dtype=float)


def forman_by_scipy(adjacency, x, y):
    degree = adjacency.sum(axis=1)
    return 4 - degree[x] - degree[y] + 3 * adjacency[x].multiply(adjacency[y]).sum(axis=1)


def resistance_by_numpy(adjacency, x, y):
    omega = adjacency.toarray()
    inverse = np.linalg.inv(np.diag(omega.sum(axis=1)) - omega + 1 / len(omega))
    resistance = inverse.diagonal() + inverse.diagonal()[:, None] - 2 * inverse
    p = 1 - (omega * resistance).sum(axis=1) / 2
    return 2 * (p[x] + p[y]) / resistance[x, y]


def of_a_kind(kind, nodes, draw, peer_name="", peer=None, grows=True):
    graph = small_world(nodes, draw)
    decurve.curvature(small_world(50, draw), kind)
    seconds, result = cpu_time(lambda: decurve.curvature(graph, kind))
    theirs = growth = None
    if peer:
        theirs, values = cpu_time(lambda: peer(graph, result.source, result.target))
        assert_equal_values(result.values, values)
    if grows:
        larger = small_world(10 * nodes, draw)
        growth = cpu_time(lambda: decurve.curvature(larger, kind))[0] / seconds
    return Line(f"`{kind}`, {len(result):,} edges", seconds, peer_name, theirs, growth)


def bottlenecks(draw):
    """The peer is our own CURC, which gives other values."""
    rng, nodes = draw.rng(), draw.pick(2000, 3000)
    hubs = nx.barabasi_albert_graph(nodes, draw.pick(5, 7), draw.seed)
    real = draw.pick("flights-airport.csv", "celegansneural.gml")
    for name, graph in {
        real: decurve.read_graph(NETWORKS / real),
        "hubs": networks.weighted(rng, hubs, 1),
        "directed hubs": networks.weighted(rng, networks.one_way(rng, hubs), 1),
        "roads": networks.roads(rng, 5 * nodes),
        "attention": random_attention(rng, 4, draw.pick(64, 90)),
    }.items():
        ours, curc = (
            cpu_time(partial(decurve.curvature, graph, kind))[0] for kind in ("bottleneck", "curc")
        )
        yield Line(f"`bottleneck`, weighted, {name}", ours, "our CURC", curc)


def gradient(draw):
    """POT's own derivative leaves out the Perron measure and the paths, so its task is smaller."""
    n = draw.pick(23, 30)
    stack = torch.tensor(random_attention(draw.rng(), 32, n), requires_grad=True)
    decurve.nn.curvature(stack[:1]).sum().backward()
    seconds, _ = cpu_time(lambda: decurve.nn.curvature(stack).sum().backward())
    mu, d = (
        torch.tensor(each, requires_grad=True)
        for each in pot.kernel_and_distances(stack[0].detach().numpy())
    )
    pairs = np.argwhere(~np.eye(n, dtype=bool))
    some = pairs[sampled(len(pairs), 200, draw)].tolist()
    peer, _ = cpu_time(lambda: sum(ot.emd2(mu[x], mu[y], d) / d[x, y] for x, y in some).backward())
    peer *= len(stack) * len(pairs) / len(some)
    return Line(f"`nn.curvature` and its gradient, 32 × {n}²", seconds, "POT with torch", peer)


def proof(draw):
    weights = random_attention(draw.rng(), draw.pick(150, 120))
    decurve.explain(weights, 1, 0)
    seconds, ours = cpu_time(lambda: decurve.explain(weights, 0, 1))

    def by_pot():
        mu, d = pot.kernel_and_distances(weights)
        return 1 - ot.emd(mu[0], mu[1], d, log=True)[1]["cost"] / d[0, 1]

    peer, theirs = cpu_time(by_pot)
    assert_equal_values(ours.curvature, theirs)
    return Line(f"`explain`, {len(weights)}²", seconds, "SciPy and POT", peer)


def lines(draw):
    yield of_a_kind("forman", 5000, draw, "SciPy", forman_by_scipy)
    yield of_a_kind("balanced_forman", 5000, draw)
    yield from bottlenecks(draw)
    yield of_a_kind("lly", 2000, draw)
    yield of_a_kind("lower_bound", 2000, draw)
    yield of_a_kind("cycle_bound", 1000, draw)
    yield of_a_kind("resistance", 200, draw, "NumPy's inverse", resistance_by_numpy)
    yield of_a_kind("resistance", 2000, draw, "NumPy's inverse", resistance_by_numpy, grows=False)
    yield gradient(draw)
    yield proof(draw)
    graph = small_world(2000, draw)
    for method in "sdrf", "borf":
        few, many = (
            cpu_time(lambda g=g, m=method: decurve.rewire(g, m))[0]
            for g in (graph, small_world(20_000, draw))
        )
        yield Line(
            f"`rewire` by {method.upper()}, {graph.nnz // 2:,} edges", few, growth=many / few
        )
