"""The time and the peak memory of the curvature of all edges of large sparse graphs.

    python -m benchmarks.graphs.large [enron] [neighbours] [grid] [hubs]

Each graph is measured in a process of its own. The time is CPU time, and leaves out making or
reading the graph. The memory includes that, and Python.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import decurve
from benchmarks import networks
from benchmarks.frame import cpu_time
from benchmarks.inputs import NETWORKS
from benchmarks.timing import print_table

SIZES = {"enron": [None], "neighbours": [10_000, 100_000], "grid": [316, 1000], "hubs": [10**6]}


def named_graph(kind, size):
    rng = np.random.default_rng(0)
    if kind == "neighbours":
        return f"15 nearest neighbours of {size:,} points", networks.nearest_neighbours(rng, size)
    if kind == "hubs":
        return f"random with hubs, {size:,} nodes", networks.chung_lu(rng, size)
    if kind == "grid":
        return f"weighted grid, {size:,} × {size:,}", networks.grid(rng, size)
    return "`email-Enron.edges.gz`", decurve.read_graph(NETWORKS / "email-Enron.edges.gz")


def alone(kind, size):
    name, graph = named_graph(kind, size)
    decurve.curvature(decurve.read_graph(NETWORKS / "celegansneural.gml"))  # loads the kernels
    seconds, result = cpu_time(lambda: decurve.curvature(graph), 1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return name, f"{len(result) - result.undefined:,}", f"{seconds:.2f}", f"{megabytes:,.0f}"


def main(kinds):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(alone, kind, size).result() for kind in kinds for size in SIZES[kind]]
    print_table(["graph", "edges measured", "CPU s", "peak MB"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or SIZES)
