"""How well the bottleneck curvature finds bridges, beside other measures of an edge.

    python -m benchmarks.graphs.bottlenecks [planted] [manifolds] [real] [--seeds N]

A score is the average precision of a ranking of the edges, where the true ones are those between
groups, or the shortcuts across a manifold. Chance is their share. Betweenness is taken both in hops
and along lengths of 1 / weight, and gets the better of its two scores.
"""

import argparse
import os

os.environ["DECURVE_QUIET"] = "1"

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_circles, make_s_curve, make_swiss_roll
from sklearn.metrics import average_precision_score

import decurve
from benchmarks.graphs import planted
from benchmarks.timing import print_table
from decurve.graph.arcs import arcs
from decurve.studies import nearest_neighbours

MEASURES = "bottleneck", "CURC", "betweenness", "Jaccard", "weight", "chance"
MOST_SOURCES = 300  # of the shortest paths from which betweenness is counted, on large graphs


def scores(omega, is_bridge):
    """The score of each of the `MEASURES`, on the edges that have a curvature."""
    omega = sparse.csr_array(omega)
    found = decurve.curvature(omega, "bottleneck", threads=1)
    known = ~np.isnan(found.values)
    x, y = found.source[known], found.target[known]
    truth = is_bridge(x, y)

    def score(low_first):
        return average_precision_score(truth, -np.round(low_first, 9))

    return [
        score(found.values[known]),
        score(decurve.curvature(omega, threads=1).values[known]),
        max(score(-each) for each in betweenness(omega, x, y, found.directed)),
        score(jaccard(omega, x, y)),
        score(omega[x, y]),
        truth.mean(),
    ]


def betweenness(omega, x, y, directed):
    graph = nx.from_scipy_sparse_array(omega.power(-1), create_using=nx.DiGraph)
    graph = graph if directed else nx.Graph(graph)
    sources = None if len(graph) <= 2000 else MOST_SOURCES
    for length in [None, "weight"][: 1 + (np.ptp(omega.data) > 0)]:
        load = nx.edge_betweenness_centrality(graph, sources, False, length, seed=0)
        yield np.array([load.get((a, b)) or load.get((b, a), 0) for a, b in zip(x, y, strict=True)])


def jaccard(omega, x, y):
    joined = sparse.csr_array(omega + omega.T > 0, dtype=float)
    shared, degree = joined[x].multiply(joined[y]).sum(axis=1), joined.sum(axis=1)
    return shared / (degree[x] + degree[y] - shared)


def between(group):
    return lambda x, y: group[x] != group[y]


def of_family(family, seeds):
    graphs = (family(np.random.default_rng(seed)) for seed in seeds)
    return np.mean([scores(weights, between(group)) for weights, group in graphs], axis=0)


def planted_rows(seeds):
    for title, families in [("tuned on", planted.TUNED_ON), ("held out", planted.HELD_OUT)]:
        table = {name: of_family(family, seeds) for name, family in families.items()}
        yield from table.items()
        yield f"**mean, {title}**", np.mean(list(table.values()), axis=0)
    yield from ((name, of_family(family, seeds)) for name, family in planted.KNOWN_LIMITS.items())


def manifold_rows(seeds):
    """A shortcut joins points that lie over `far` apart along the manifold."""
    for name, draw, far in [
        ("Swiss roll", lambda s: make_swiss_roll(600, noise=0.8, random_state=s), np.pi),
        ("S curve", lambda s: make_s_curve(600, noise=0.2, random_state=s), np.pi / 2),
        ("two rings", lambda s: make_circles(400, noise=0.09, factor=0.5, random_state=s), 0.5),
    ]:
        rows = []
        for points, place in map(draw, seeds):
            omega = arcs(nearest_neighbours(points, 10))[0]
            shortcut = np.abs(place[:, None] - place) > far
            if shortcut[omega.nonzero()].any():
                rows.append(scores(omega, lambda x, y, shortcut=shortcut: shortcut[x, y]))
        yield name, np.mean(rows, axis=0)


def real_rows(_seeds):
    from benchmarks.inputs import NETWORKS, simple_network

    karate, blogs = nx.karate_club_graph(), decurve.read_graph(NETWORKS / "polblogs.gml")
    departments = np.loadtxt(NETWORKS / "email-Eu-core-department-labels.txt", str)
    pages = pd.read_csv(NETWORKS / "facebook-pages-labels.csv.gz", dtype=str).to_numpy()
    for name, graph, groups in [
        ("karate club", karate, karate.nodes(data="club")),
        ("polblogs", "polblogs.gml", zip(blogs.nodes, blogs.node_data["value"], strict=True)),
        ("email-Eu-core", "email-Eu-core.txt", departments),
        ("facebook-pages", "facebook-pages.csv.gz", pages),
    ]:
        network = simple_network(graph) if isinstance(graph, str) else graph
        group_of = {str(node): group for node, group in groups}
        group = np.array([group_of[str(node)] for node in network])
        yield name, scores(nx.to_scipy_sparse_array(network, dtype=float), between(group))


PARTS = {"planted": planted_rows, "manifolds": manifold_rows, "real": real_rows}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    for part in arguments.parts:
        print_table([part, *MEASURES], [])
        for name, row in PARTS[part](range(arguments.seeds)):
            print("| " + " | ".join([name, *(f"{score:.2f}" for score in row)]) + " |", flush=True)
        print()
