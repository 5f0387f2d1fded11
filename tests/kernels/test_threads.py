import multiprocessing
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import torch

import decurve
from decurve.kernels.threads import run_in_threads
from tests.samples import softmax

STACK = softmax(0, (12, 23), 2)


def measured(graph=STACK, threads=None):
    return decurve.curvature(graph, threads=threads).values.tobytes()


@pytest.mark.parametrize("graph", [STACK, nx.barabasi_albert_graph(400, 5, seed=0)])
def test_the_bits_do_not_depend_on_the_thread_count(graph):
    before = torch.get_num_threads()
    assert len({measured(graph, threads) for threads in (1, 2, 7)}) == 1
    assert torch.get_num_threads() == before


def test_from_several_threads_at_once():
    stacks = [softmax(seed, (4, 23), 2) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(measured, stacks)) == [measured(stack) for stack in stacks]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_inside_a_forked_worker():
    expected = measured()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(measured).result(timeout=120) == expected


def test_every_item_is_done_once():
    done = np.zeros(5000, int)

    def worker(start, stop, cancelled):
        done[start:stop] += 1

    run_in_threads(lambda: worker, np.random.default_rng(0).pareto(0.5, 5000) + 1, 3, "Counting")
    assert (done == 1).all()


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_in_threads(lambda: lambda start, stop, cancelled: 1 / 0, [1, 1], 2, "Failing")


def test_ctrl_c_returns_at_once_and_tells_the_kernels():
    flags, released = [], threading.Event()

    def worker(start, stop, cancelled):
        flags.append(cancelled)
        signal.raise_signal(signal.SIGINT)
        flags.append(released.wait(60))

    with pytest.raises(KeyboardInterrupt):
        run_in_threads(lambda: worker, [1], 1, "Waiting")
    assert [flag.tolist() for flag in flags] == [[True]]
    released.set()


@pytest.mark.parametrize(
    ("kernel", "call"),
    [
        ("transport.plans.transport_costs", lambda: decurve.explain(np.ones((4, 4)), 0, 1)),
        ("flow.step_transport.fill_tables", lambda: decurve.ricci_flow(np.ones((4, 4)))),
    ],
)
def test_ctrl_c_reaches_plans_and_the_flow(kernel, call, monkeypatch):
    flags, released = [], threading.Event()

    def interrupted(*arguments):
        flags.append(arguments[-1])
        signal.raise_signal(signal.SIGINT)
        released.wait(60)

    monkeypatch.setattr(f"decurve.geometry.{kernel}", interrupted)
    with pytest.raises(KeyboardInterrupt):
        call()
    assert [flag.tolist() for flag in flags] == [[True]]
    released.set()
