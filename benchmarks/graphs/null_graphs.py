"""How often `surprise` finds nothing, and something, where it should.

    python -m benchmarks.graphs.null_graphs [nothing] [something] [--seeds N] [--first SEED]

With nothing to find, a row gives the share of the edges' uncorrected p-values at or under 0.05, the
share of seeds that name a bottleneck, and the share with any corrected p-value at or under 0.05.
"""

import argparse
import os
from functools import partial

os.environ["DECURVE_QUIET"] = "1"

import numpy as np

from benchmarks.graphs import planted
from benchmarks.timing import print_table
from decurve.studies import nearest_neighbours, surprise
from tests.studies import samples
from tests.studies.null_samples import bottlenecks, gaussian_points, two_clouds, two_mode

with_degrees = partial(samples.with_random_degrees, size=24)

NOTHING = {
    "undirected, no weights": ("degrees", with_degrees),
    "undirected, skewed weights": ("degrees", partial(with_degrees, weights="skewed")),
    "directed, weights of 1 or 2": (
        "degrees",
        partial(with_degrees, directed=True, weights="ties"),
    ),
    "fixed edges, skewed weights": (
        "weights",
        partial(samples.with_random_weights, weights="skewed"),
    ),
    "two-mode, no weights": ("degrees", two_mode),
    "two-mode, skewed weights": ("degrees", partial(two_mode, weights="skewed")),
    "Gaussian points in 2 dimensions": ("points", partial(gaussian_points, dimensions=2)),
    "Gaussian points in 50 dimensions": ("points", partial(gaussian_points, dimensions=50)),
    "points in a cube, which are not Gaussian": (
        "points",
        lambda rng: nearest_neighbours(rng.random((80, 3)), 6),
    ),
}
SOMETHING = {
    "4 × 30 nodes at p = 0.3, 12 bridges": planted.random_groups,
    "the same, logarithms of deviation 2": partial(planted.random_groups, deviation=2),
    "two-mode groups, counts": planted.two_mode_groups,
    "two clouds in 10 dimensions, 6 deviations apart": two_clouds,
}


def nothing(seeds):
    print_table(["graphs", "null", "edges with p ≤ 0.05", "a bottleneck", "any discovery"], [])
    for name, (null, draw) in NOTHING.items():
        # Other seeds than the graphs', so that the nulls do not repeat their random numbers.
        found = [surprise(draw(np.random.default_rng(s)), null, seed=seeds.stop + s) for s in seeds]
        shares = [
            samples.share_of_small(found, 0.05)["edges"],
            np.mean([len(bottlenecks(each)) > 0 for each in found]),
            np.mean([samples.discovers(each) for each in found]),
        ]
        cells = name, f"`{null}`", *(f"{share:.1%}" for share in shares)
        print("| " + " | ".join(cells) + " |", flush=True)


def something(seeds):
    print_table(["graphs", "bridges", "found", "fewest found in a graph", "other edges named"], [])
    for name, family in SOMETHING.items():
        counts = []
        for seed in seeds[::10]:
            graph, group = family(np.random.default_rng(seed))
            found = surprise(graph, seed=seeds.stop + seed)
            named = bottlenecks(found)
            across = [group[each.source] != group[each.target] for each in (found.edges, named)]
            counts.append([across[0].sum(), across[1].sum(), (~across[1]).sum()])
        bridges, true, false = np.transpose(counts)
        cells = name, bridges.sum(), true.sum(), true.min(), false.sum()
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["nothing", "something"])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="The first of the seeds.")
    arguments = parser.parse_args()
    for part in arguments.parts:
        run = {"nothing": nothing, "something": something}[part]
        run(range(arguments.first, arguments.first + arguments.seeds))
        print()
