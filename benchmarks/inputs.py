"""The real data that benchmarks read, from the folder that DECURVE_SHARED names."""

import os
import sys
from pathlib import Path

import networkx as nx

import decurve

DATA = Path(os.environ.get("DECURVE_SHARED") or sys.exit("Set DECURVE_SHARED."), "data")
NETWORKS = DATA / "networks"


def simple_network(name):
    """A file's network without directions, weights, loops, repeats or isolated nodes."""
    graph = decurve.read_graph(NETWORKS / name, weight=None, directed=False)
    ends = zip(graph.nodes[graph.source].tolist(), graph.nodes[graph.target].tolist(), strict=True)
    return nx.Graph((x, y) for x, y in ends if x != y)
