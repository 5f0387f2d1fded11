"""Measurements that `joblib.parallel_config` sends elsewhere give the values of one process."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import decurve
from decurve import DecurveError, parallel, progress, studies
from decurve.geometry import work_sharing
from decurve.geometry.options import Options
from decurve.geometry.prepared_graph import PreparedGraph
from decurve.geometry.request import Request

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
HUBS = nx.barabasi_albert_graph(150, 3, seed=0)


def random(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape)


def weighted(graph):
    graph = graph.copy()
    nx.set_edge_attributes(
        graph, dict(zip(graph.edges, random(len(graph.edges)), strict=True)), "weight"
    )
    return graph


@pytest.fixture(autouse=True)
def _any_work_is_worth_sharing(monkeypatch):
    monkeypatch.setattr(work_sharing, "_LEAST_EFFORT", 100)
    monkeypatch.setattr(work_sharing, "_PREPARING_EFFORT_PER_ARC", 0.001)


@pytest.fixture(scope="module")
def cluster():
    """Two workers of one thread each, in this process."""
    layout = {"n_workers": 2, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(**layout, **LOOPBACK, memory_limit=0) as cluster:
        yield cluster


@contextmanager
def on(cluster):
    """The block must give work to both workers."""
    workers = cluster.workers.values()
    before = [worker.state.executed_count for worker in workers]
    with parallel.cluster(cluster.scheduler_address):
        yield
    assert all(w.state.executed_count > n for w, n in zip(workers, before, strict=True))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


MIXED = {
    "ring": nx.cycle_graph("abcde"),
    "hubs": weighted(HUBS),
    "no edges": nx.empty_graph(3),
    "stack": random(3, 6, 6),
    "small hubs": weighted(nx.barabasi_albert_graph(20, 2, seed=1)),
    "acyclic": nx.path_graph(4, nx.DiGraph),
}
POINTS = random(12, 3)
CASES = {
    "hubs": (HUBS, {}),
    "star": (nx.star_graph(40), {"kind": "lly"}),
    "weighted": (weighted(HUBS), {"kind": "bottleneck", "exclude": [0, 7]}),
    "components": (weighted(nx.gnm_random_graph(60, 130, 0, directed=True)), {"pairs": "all"}),
    "listed": (HUBS, {"pairs": [(9, 1), (3, 140), (9, 1), (50, 2)], "idleness": 0.3}),
    "dense": (random(20, 20), {}),
    "stack": (random(3, 4, 8, 8), {"pairs": [(5, 1), (0, 2)]}),
    "few of a stack": (random(2, 12, 12), {"kind": "ollivier", "metric": cdist(POINTS, POINTS)}),
    "collection": (MIXED, {}),
    "never split": ([HUBS, HUBS, nx.cycle_graph(5)], {"kind": "resistance"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_cluster_gives_the_values_of_one_process(cluster, case):
    graph, options = CASES[case]
    expected = decurve.curvature(graph, **options)
    with on(cluster):
        found = decurve.curvature(graph, **options)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=1e-12, atol=1e-12)
    assert found.changes == expected.changes
    if case in ("hubs", "dense", "stack"):
        np.testing.assert_array_equal(found.values, expected.values)
        assert found.methods == expected.methods != {}


def test_studies_on_a_cluster_are_those_of_one_process(cluster):
    cohort = studies.select_edges(random(8, 10, 10), density=[0.5, 0.7])

    def both():
        yield studies.surprise(weighted(nx.barbell_graph(6, 0)), nulls=19, seed=3)
        yield studies.compare(cohort, ["a", "b"] * 4, permutations=19, seed=3, weight=None)

    shared = both()
    for expected in both():
        with on(cluster):
            found = next(shared)
        for table in "edges", "nodes", "graph":
            pd.testing.assert_frame_equal(
                getattr(found, table), getattr(expected, table), rtol=1e-9, atol=1e-12
            )


@pytest.mark.parametrize("command", ["curvature", "surprise", "compare"])
def test_the_commands_take_a_scheduler(cluster, cli, tmp_path, command):
    np.save(file := tmp_path / "w.npy", random(8, 9, 9) if command == "compare" else random(9, 9))
    (groups := tmp_path / "groups.csv").write_text(
        "subject,group\n" + "".join(f"{k},{'ab'[k % 2]}\n" for k in range(8))
    )
    more = {"surprise": ["--nulls", 19], "compare": ["--groups", groups]}.get(command, [])
    expected = cli(command, file, *more)
    before = sum(worker.state.executed_count for worker in cluster.workers.values())
    found = cli(command, file, *more, "--scheduler", cluster.scheduler_address)
    assert (found.code, found.out) == (0, expected.out)
    assert sum(worker.state.executed_count for worker in cluster.workers.values()) > before


def test_a_large_graph_is_sent_to_each_worker_once(cluster, monkeypatch):
    sent, received = [], []

    def unpack(self, state):
        received.append(distributed.get_worker().address)
        vars(self).update(state)

    def pack(self):
        sent.append(self.omega.nnz)
        return vars(self)

    monkeypatch.setattr(PreparedGraph, "__getstate__", pack, raising=False)
    monkeypatch.setattr(PreparedGraph, "__setstate__", unpack, raising=False)
    workers = list(cluster.workers.values())
    before = sum(worker.state.executed_count for worker in workers)
    for worker in workers:
        worker.transfer_incoming_log.clear()
    with on(cluster):
        decurve.curvature(HUBS)
    assert sum(worker.state.executed_count for worker in workers) - before == 1 + 2 + 8
    assert sent == [2 * len(HUBS.edges)]
    assert sorted(received) == sorted(worker.address for worker in workers)
    assert sum(len(worker.transfer_incoming_log) for worker in workers) == 1


def test_small_work_stays_here(cluster, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(parallel.Pool, "share", lambda *_: pytest.fail("It was sent."))
    with parallel.cluster(cluster.scheduler_address):
        assert decurve.curvature(nx.cycle_graph(100))[0, 1] == 0


def test_a_task_of_the_cluster_does_not_wait_for_its_own_worker(cluster):
    with on(cluster):
        found = joblib.Parallel()(joblib.delayed(decurve.curvature)(HUBS) for _ in range(6))
    np.testing.assert_array_equal(found[-1].values, decurve.curvature(HUBS).values)


@pytest.mark.parametrize(
    "graph", [weighted(HUBS), {"fine": np.ones((2, 4, 4)), "odd": MIXED["stack"]}]
)
def test_an_error_on_a_worker_is_that_of_one_process(cluster, graph):
    with pytest.raises(DecurveError) as expected:
        decurve.curvature(graph, "cycle_bound")
    with parallel.cluster(cluster.scheduler_address), pytest.raises(DecurveError) as found:
        decurve.curvature(graph, "cycle_bound")
    assert str(found.value) == str(expected.value)


def test_progress_comes_from_within_a_task_and_ctrl_c_ends_it(cluster, monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_BETWEEN_REPORTS", 0.01)
    advance, steps = progress.Bar.advance, []

    def endless(common, threads):
        with progress.track("Waiting", 4) as bar:
            bar.advance()
            for _ in range(60_000):
                time.sleep(0.01)
                bar.advance(0)

    def interrupt(bar, amount=1):
        advance(bar, amount)
        if threading.current_thread() is threading.main_thread():
            steps.append(amount)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(
        progress.Bar, "advance", lambda bar, amount=1, _=None: interrupt(bar, amount)
    )
    with parallel.cluster(cluster.scheduler_address):
        with pytest.raises(KeyboardInterrupt):
            parallel.configured_pool().share("Waiting", endless, None, [()] * 5, [100] * 5)
        assert steps == [25]
        eventually(lambda: not any(w.state.tasks for w in cluster.workers.values()))


def test_the_loss_of_a_worker_costs_only_its_share(tmp_path):
    def keep_a_log(victim):
        measure, taken = work_sharing._of_pairs, []

        def logged(graph, threads, x, y):
            with (tmp_path / "log").open("a") as log:
                print(hash((*x.tolist(), *y.tolist())), file=log)
            taken.append(x)
            if os.getpid() == victim and len(taken) == 2:
                os.kill(victim, signal.SIGKILL)
            while os.getpid() != victim and (tmp_path / "log").read_text().count("\n") < 3:
                time.sleep(0.01)
            return measure(graph, threads, x, y)

        work_sharing._of_pairs = logged

    expected = decurve.curvature(HUBS)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as own, own.get_client() as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", own.scheduler_address]
        command += ["--no-nanny", "--nthreads=1", "--memory-limit=0", "--no-dashboard"]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=300)
            client.run(keep_a_log, workers[0].pid)
            with joblib.parallel_config("dask"):
                found = decurve.curvature(HUBS)
            assert workers[0].wait(60) == -signal.SIGKILL
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    np.testing.assert_array_equal(found.values, expected.values)
    assert sorted(Counter((tmp_path / "log").read_text().split()).values()) == [1] * 7 + [2]


def test_local_processes_give_the_values_of_one():
    with joblib.parallel_config(n_jobs=2, max_nbytes=100):
        found, workers = decurve.curvature(HUBS), parallel.configured_pool()
        assert os.getpid() not in workers.share("", lambda *_: os.getpid(), None, [()], [1])
        with pytest.raises(DecurveError, match="died"):
            workers.share("", lambda *_: os._exit(1), None, [()], [1])
    np.testing.assert_array_equal(found.values, decurve.curvature(HUBS).values)
    assert not parallel.is_configured()
    with joblib.parallel_config("threading", n_jobs=2):
        assert not parallel.is_configured()


def whole_of(graph):
    request = Request("curc", "edges", "weight", Options(), None, ())
    return work_sharing._Whole.of(request.prepare(graph), [], request)


def test_shares_keep_a_hub_together_and_halve():
    whole = whole_of(nx.barabasi_albert_graph(3000, 3, seed=0))
    shares = list(work_sharing._dealt(whole.prepared, whole.x, whole.y, whole.efforts, workers=2))
    np.testing.assert_array_equal(np.sort(np.concatenate(shares)), np.arange(len(whole.x)))
    degree = np.diff(whole.prepared.omega.indptr)
    hub = np.where(degree[whole.y] > degree[whole.x], whole.y, whole.x)
    assert sum(len(set(hub[share])) for share in shares) <= len(set(hub)) + 2
    parts = [whole.efforts[share].sum() / whole.efforts.sum() for share in shares]
    assert parts == pytest.approx([1 / 4] * 2 + [1 / 8] * 2 + [1 / 16] * 4, abs=0.04)


@pytest.mark.parametrize(("graphs", "workers", "split"), [(3, 2, 3), (7, 2, 0), (7, 50, 7)])
def test_graphs_are_split_only_where_workers_would_wait(graphs, workers, split):
    whole = whole_of(random(graphs, 9, 9))
    large, shares = work_sharing._sorted_out([whole], whole.efforts.sum(), workers, "curc")
    assert (len(large), len(shares)) == (split, graphs - split)


def test_a_measurement_does_not_import_joblib():
    code = "import sys, decurve; decurve.curvature([[1] * 70] * 70); print('joblib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
