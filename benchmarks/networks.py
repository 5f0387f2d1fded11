"""Seeded sparse graphs of many shapes, as matrices of strengths."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay
from sklearn.neighbors import kneighbors_graph


def nearest_neighbours(rng, points, dimensions=10, neighbours=15):
    """Normal points, joined where either is among the other's nearest, by their distances."""
    cloud = rng.normal(size=(points, dimensions))
    apart = sparse.csr_array(kneighbors_graph(cloud, neighbours, mode="distance"))
    return apart.maximum(apart.T).power(-1).sorted_indices()


def weighted(rng, graph, deviation=None):
    """Strengths that are uniform from 1 to 2, or whose logarithms are normal."""
    directed = isinstance(graph, nx.DiGraph)
    arcs = graph if sparse.issparse(graph) else nx.to_scipy_sparse_array(graph, dtype=float)
    arcs = arcs if directed else sparse.triu(arcs, format="csr")
    uniform = deviation is None
    arcs.data = rng.uniform(1, 2, arcs.nnz) if uniform else rng.lognormal(0, deviation, arcs.nnz)
    return arcs if directed else arcs + arcs.T


def grid(rng, side):
    path = sparse.eye_array(side, k=1)
    half = sparse.kronsum(path, path, format="csr")
    half.data = rng.uniform(1, 2, half.nnz)
    return half + half.T


def roads(rng, crossings):
    """A little over half of the sides of a Delaunay triangulation, with their lengths."""
    points = rng.random((crossings, 2))
    start, y = Delaunay(points).vertex_neighbor_vertices
    x = np.arange(crossings).repeat(np.diff(start))
    x, y = np.c_[x, y][(x < y) & (rng.random(len(x)) < 0.55)].T
    strength = 1 / np.linalg.norm(points[x] - points[y], axis=1)
    half = sparse.csr_array((strength, (x, y)), (crossings,) * 2)
    return half + half.T


def one_way(rng, graph):
    """Each edge in one direction, drawn at random."""
    return nx.DiGraph([edge[:: rng.choice([1, -1])] for edge in graph.edges])


def spider(legs, length):
    """A hub with chains."""
    return nx.Graph((max(node - legs, 0), node) for node in range(1, legs * length + 1))


def planted(seed, nodes):
    """Groups of 50, in which a node has about 10 neighbours, and 2 more in other groups."""
    return nx.planted_partition_graph(nodes // 50, 50, 0.2, 2 / nodes, seed=seed)


def chung_lu(rng, nodes, exponent=2.3, draws=8, directed=False):
    """So many edges a node, between ends whose expected degrees have a power law with no cap."""
    share = np.arange(1, nodes + 1) ** (-1 / (exponent - 1))
    x, y = rng.choice(nodes, (2, draws * nodes), p=share / share.sum())
    half = sparse.csr_array((1.0 * (x != y), (x, y)), (nodes, nodes))
    return sparse.csr_array((half if directed else half + half.T) > 0, dtype=float)
