"""Seeded graphs whose groups are known, so that every edge between two groups is a bridge.

A family takes a random generator and gives a dense matrix of weights and each node's group. The
`HELD_OUT` families were fixed before the bottleneck curvature was defined, and nothing may be
tuned on them.
"""

from functools import partial

import networkx as nx
import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from scipy.special import softmax


def bridged(rng, blocks, bridges, directed=False):
    """Matrices or graphs side by side, and so many edges between random nodes of two of them."""
    blocks = [nx.to_numpy_array(each) if isinstance(each, nx.Graph) else each for each in blocks]
    joined = block_diag(*blocks) > 0
    group = np.repeat(np.arange(len(blocks)), [len(each) for each in blocks])
    across = np.argwhere(group[:, None] != group if directed else group[:, None] < group)
    joined[tuple(rng.choice(across, bridges, replace=False).T)] = True
    np.fill_diagonal(joined, False)
    return (joined if directed else mirrored(joined)), group


def mirrored(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def seed_of(rng):
    return int(rng.integers(2**31))


def random_groups(rng, p=0.3, bridges=12, deviation=1.0, factor=1.0, directed=False):
    """Four groups of 30 with log-normal weights, whose bridges are `factor` times as heavy."""
    joined, group = bridged(rng, rng.random((4, 30, 30)) < p, bridges, directed)
    weights = joined * rng.lognormal(0, deviation, joined.shape)
    weights *= np.where(group[:, None] == group, 1, factor)
    return (weights if directed else mirrored(weights)), group


def correlations(rng):
    """The magnitudes of the correlations of 60 series, each of which follows one of four others."""
    group = np.arange(60) // 15
    series = rng.normal(size=(4, 200))[group] + rng.normal(size=(60, 200))
    return mirrored(np.abs(np.corrcoef(series))), group


def unequal_groups(rng):
    blocks = [rng.random((size, size)) < 10 / size for size in (15, 25, 40, 80)]
    joined, group = bridged(rng, blocks, 16)
    return mirrored(joined * (1 + rng.pareto(1.5, joined.shape))), group


def groups_with_hubs(rng):
    blocks = [nx.powerlaw_cluster_graph(50, 4, 0.3, seed_of(rng)) for _ in range(4)]
    joined, group = bridged(rng, blocks, 16)
    degree = joined.sum(axis=1)
    noise = rng.lognormal(0, 0.5, joined.shape)
    return mirrored(joined * np.sqrt(np.outer(degree, degree)) * noise), group


def small_worlds(rng):
    blocks = [nx.watts_strogatz_graph(40, 8, 0.05, seed_of(rng)) for _ in range(5)]
    joined, group = bridged(rng, blocks, 20)
    return mirrored(joined * rng.geometric(0.25, joined.shape).astype(float)), group


def towns(rng):
    """Near points of a square are joined by 1 / distance. A bridge has a like weight."""
    apart = [cdist(points, points) + np.eye(50) for points in rng.random((3, 50, 2))]
    inside = block_diag(*((each < 0.3) / each for each in apart))
    joined, group = bridged(rng, [each < 0.3 for each in apart], 9)
    borrowed = rng.choice(inside[inside > 0], joined.shape)
    return mirrored(np.where(inside > 0, inside, joined * borrowed)), group


def lfr(rng):
    """The benchmark of Lancichinetti, Fortunato and Radicchi, with lighter ties between groups."""
    sizes = {"min_degree": 8, "max_degree": 25, "min_community": 30, "max_community": 60}
    graph = nx.LFR_benchmark_graph(250, 2.5, 1.5, 0.1, seed=seed_of(rng), **sizes)
    group = np.array([min(graph.nodes[node]["community"]) for node in graph])
    scale = np.where(group[:, None] == group, 1, 0.5)
    return mirrored(nx.to_numpy_array(graph) * rng.exponential(scale)), group


def two_mode_groups(rng):
    """Three markets of 25 buyers and 15 goods, and 9 purchases in another market."""
    buyer, good = np.arange(75) // 25, np.arange(45) // 15
    joined = (buyer[:, None] == good) & (rng.random((75, 45)) < 0.4)
    joined[tuple(rng.choice(np.argwhere(buyer[:, None] != good), 9, replace=False).T)] = True
    weights = np.zeros((120, 120))
    weights[:75, 75:] = joined * (1 + rng.poisson(2, joined.shape))
    return mirrored(weights), np.concatenate([buyer, good])


def unlike_scales(rng):
    """Each group's weights are ten times those of the last, and a bridge's lie between."""
    joined, group = bridged(rng, rng.random((4, 25, 25)) < 0.4, 12)
    scale = np.sqrt(np.outer(10.0**group, 10.0**group))
    return mirrored(joined * scale * rng.uniform(0.2, 1, joined.shape)), group


def attention(rng):
    """A softmax whose logits are 2 higher within blocks of 12, with favourite senders."""
    group = np.arange(48) // 12
    logits = 2 * (group[:, None] == group) + rng.normal(size=(48, 48)) + rng.normal(0, 0.5, 48)
    return softmax(logits, axis=1) * (1 - np.eye(48)), group


def nearly_trees(rng):
    """Groups with hardly any short cycles, where no measure of neighbourhoods has much to see."""
    joined, group = bridged(rng, [nx.random_regular_graph(3, 40, seed_of(rng)) for _ in "abcd"], 8)
    return mirrored(joined * rng.lognormal(0, 1, joined.shape)), group


TUNED_ON = {
    "4 × 30 nodes at p = 0.3, 12 bridges": random_groups,
    "bridges a fifth as heavy": partial(random_groups, factor=0.2),
    "bridges five times as heavy": partial(random_groups, factor=5),
    "logarithms of deviation 2": partial(random_groups, deviation=2),
    "sparser, at p = 0.15": partial(random_groups, p=0.15),
    "directed, 36 bridges": partial(random_groups, bridges=36, directed=True),
    "300 bridges, a tenth as heavy": partial(random_groups, bridges=300, factor=0.1),
    "a full matrix of correlations": correlations,
}
HELD_OUT = {
    "groups of 15 to 80, Pareto weights": unequal_groups,
    "hubs, weights that follow the degrees": groups_with_hubs,
    "small worlds, counts": small_worlds,
    "points in squares, 1 / distance": towns,
    "LFR, exponential weights": lfr,
    "two-mode groups, counts": two_mode_groups,
    "groups whose weights differ 1,000-fold": unlike_scales,
    "attention with blocks": attention,
}
KNOWN_LIMITS = {
    "groups of degree 3, nearly trees": nearly_trees,
    "p = 0.15, 150 bridges a fifth as heavy, deviation 0.3": partial(
        random_groups, p=0.15, bridges=150, factor=0.2, deviation=0.3
    ),
    "p = 0.15 everywhere, bridges a tenth as heavy, deviation 0.5": partial(
        random_groups, p=0.15, bridges=810, factor=0.1, deviation=0.5
    ),
}
