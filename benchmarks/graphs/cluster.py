"""How much faster two Dask workers are than one, by the wall clock, and whether values are equal.

    python -m benchmarks.graphs.cluster [JOB ...] [--size 1]

It starts a cluster on this machine, which needs two idle cores. Each worker has one thread. The
work of a job grows about in proportion to `--size`, which should make it last a minute or so. The
last two columns are CPU time, as a share of that of one process: what this process and its
scheduler did while two workers ran, and what those did in all.
"""

import argparse
import os
from time import perf_counter, process_time

# These are read when NumPy and numba are first imported, here and in the workers.
for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS":
    os.environ[variable] = "1"
os.environ["DECURVE_QUIET"] = "1"

import joblib  # noqa: E402
import numpy as np  # noqa: E402
from distributed import LocalCluster  # noqa: E402
from scipy import sparse  # noqa: E402

import decurve  # noqa: E402
from benchmarks import networks  # noqa: E402
from benchmarks.timing import print_table  # noqa: E402

WARMING_SIZE = 0.01


def dense(rng, size):
    matrix = rng.random((nodes := round(420 * size**0.25), nodes))
    return f"one dense graph of {nodes:,} nodes", lambda: decurve.curvature(matrix).values


def hubs(rng, size):
    half = sparse.triu(networks.chung_lu(rng, nodes := round(30_000 * size**0.6)), format="csr")
    half.data = rng.uniform(1, 2, half.nnz)
    name = f"one weighted graph with hubs, of {nodes:,} nodes"
    return name, lambda: decurve.curvature(half + half.T).values


def cohort(rng, size):
    stack = rng.random((count := 2 * max(2, round(20 * size)), 200, 200))

    def work():
        found = decurve.studies.compare(
            decurve.curvature(stack + stack.mT, symmetrize=True),
            ["a", "b"] * (count // 2),
            permutations=999,
        )
        return found.edges[["difference", "t", "p_corrected"]].to_numpy()

    return f"`compare`, {count:,} dense graphs of 200 nodes", work


def nulls(rng, size):
    nodes, count = 200, max(19, round(400 * size))
    half = np.triu(rng.uniform(1, 2, (nodes, nodes)) * (rng.random((nodes, nodes)) < 0.4), 1)

    def work():
        found = decurve.studies.surprise(half + half.T, nulls=count, kind="curc")
        return found.edges[["curvature", "z", "p_corrected"]].to_numpy()

    return f"`surprise`, {count:,} nulls of {np.count_nonzero(half):,} edges", work


JOBS = {job.__name__: job for job in (dense, hubs, cohort, nulls)}


def timed(work, client=None):
    """The values, the wall time, and the CPU time here and on the workers."""

    def clocks():
        theirs = sum(client.run(process_time).values()) if client else 0
        return np.array([perf_counter(), process_time(), theirs])

    start = clocks()
    with joblib.parallel_config("dask" if client else "sequential"):
        values = work()
    return values, *(clocks() - start)


def row(job, size):
    (name, work), warm = (job(np.random.default_rng(0), each) for each in (size, WARMING_SIZE))
    warm[1]()
    expected, alone, cpu, _ = timed(work)
    walls, gap = [], 0
    for workers in 1, 2:
        layout = {"n_workers": workers, "threads_per_worker": 1, "memory_limit": 0}
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(**layout, **loopback) as cluster, cluster.get_client() as client:
            client.gather(
                [client.submit(warm[1], workers=w, pure=False) for w in client.nthreads()]
            )
            values, wall, here, there = timed(work, client)
        np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-9)
        walls.append(wall)
        gap = max(gap, np.nanmax(abs(values - expected)))
    seconds = (f"{each:.1f}" for each in (alone, *walls))
    shares = f"{here / cpu:.0%}", f"{there / cpu:.0%}"
    return name, *seconds, f"{walls[0] / walls[1]:.2f}×", f"{gap:.1g}", *shares


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; default: all")
    parser.add_argument("--size", type=float, default=1, help="the amount of work; default: 1")
    arguments = parser.parse_args()
    for name in set(arguments.jobs) - set(JOBS):
        parser.error(f"there is no job {name!r}; choose from {', '.join(JOBS)}")
    times = ["one process, s", "one worker, s", "two workers, s", "speed-up"]
    print_table(["job", *times, "largest difference", "CPU here", "CPU on the workers"], [])
    for name in arguments.jobs or JOBS:
        print("| " + " | ".join(row(JOBS[name], arguments.size)) + " |", flush=True)


if __name__ == "__main__":
    main()
