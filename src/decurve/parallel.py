"""Sharing work among threads, local processes or a Dask cluster.

`pool` suits many small tasks, `in_order` a long job in chunks, and `isolated` a few long tasks
that may fail. No worker process outlives the process that started it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from decurve.checks import check_count
from decurve.errors import DecurveError, require
from decurve.progress import status, track

Result = TypeVar("Result")
Arguments = tuple[Any, ...]

# Threads start at once, but the part of a task that holds the interpreter lock limits how many
# can be kept busy. Processes take seconds to start, and hundreds of megabytes if they need torch.
_MOST_THREADS, _MANY_TASKS = 4, 200
_WORTH_PROCESSES_SECONDS, _MOST_CHUNK_WORKERS, _TIMED_CHUNKS = 15.0, 8, 2
_SECONDS_TO_WAIT_FOR_WORKERS = 24 * 3600  # A batch queue may take its time.
_SECONDS_BETWEEN_LOOKS_AT_PARENT = 0.2


class Pool(NamedTuple):
    """Workers that take tasks only as fast as they finish them. Each may use `threads` threads."""

    parallel: joblib.Parallel
    threads: int

    def map(self, work: Callable[..., Result], tasks: Iterable[Arguments]) -> Iterator[Result]:
        """`work(*task)` for each task, in the order in which they finish."""
        results: Iterator[Result] = self.parallel(joblib.delayed(work)(*task) for task in tasks)
        return results


def core_count(jobs: int | None = None) -> int:
    """The number of cores to use: `jobs`, or by default all that this process may use."""
    return int(joblib.cpu_count()) if jobs is None else check_count("jobs", jobs, least=1)


@contextmanager
def pool(tasks: int, jobs: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers for this many tasks: `jobs` local cores, or the Dask cluster at `scheduler`."""
    streamed = {"return_as": "generator_unordered", "batch_size": 1}
    if scheduler is not None:
        patience = {"wait_for_workers_timeout": _SECONDS_TO_WAIT_FOR_WORKERS}
        with _dask(scheduler) as client, joblib.parallel_config("dask", client=client, **patience):
            yield Pool(joblib.Parallel(-1, **streamed), 1)
        return
    cores = core_count(jobs)
    workers = max(1, min(cores, tasks))
    processes = workers > _MOST_THREADS and tasks >= _MANY_TASKS
    yield Pool(_local(workers, processes, **streamed), -(-cores // workers))


def in_order(
    description: str, work: Callable[..., Result], chunks: Iterable[Arguments], count: int
) -> Iterator[Result]:
    """`work(*chunk)` for each of `count` chunks, in order and with a progress bar.

    The first chunks are timed here, and the rest go to other processes only if that pays.
    """
    waiting, pace = iter(chunks), []
    with track(description, count) as bar:
        for chunk in islice(waiting, _TIMED_CHUNKS):
            start = time.thread_time()
            result = work(*chunk)
            pace.append(time.thread_time() - start)
            yield result
            bar.advance()
        pays = min(pace, default=0) * (count - len(pace)) > _WORTH_PROCESSES_SECONDS
        workers = min(core_count(), _MOST_CHUNK_WORKERS) if pays else 1
        parallel = _local(workers, True, return_as="generator")
        for result in Pool(parallel, 1).map(work, waiting):
            yield result
            bar.advance()


def isolated(
    work: Callable[..., object],
    tasks: Sequence[Arguments],
    workers: Sequence[Mapping[str, str]] = (),
    scheduler: str | None = None,
) -> Iterator[tuple[int, BaseException | None]]:
    """Do `work(*task)` for each task so that the failure of one spares the others.

    Args:
        work: What to do. Its result is not kept.
        tasks: The arguments of each call.
        workers: The environment variables of each local process to start. With none, the tasks
            run in this process. A process that dies is replaced.
        scheduler: The address of a Dask cluster to use instead.

    Yields:
        The position of each task as it ends, and its error if it had one.
    """
    if scheduler is not None:
        yield from _isolated_on_dask(work, tasks, scheduler)
    elif workers:
        yield from _isolated_in_processes(work, tasks, workers)
    else:
        for position, task in enumerate(tasks):
            try:
                work(*task)
            except Exception as error:
                yield position, error
            else:
                yield position, None


def _isolated_in_processes(
    work: Callable[..., object], tasks: Sequence[Arguments], workers: Sequence[Mapping[str, str]]
) -> Iterator[tuple[int, BaseException | None]]:
    # Each process is a pool of its own, since a pool gives up all its tasks when one member dies.
    def start(worker: int) -> Any:
        return ProcessPoolExecutor(1, env=dict(workers[worker]), **_tied_to_this_process())

    def give_next_task(worker: int) -> None:
        for position, task in islice(waiting, 1):
            running[executors[worker].submit(work, *task)] = worker, position

    executors = [start(worker) for worker in range(len(workers))]
    waiting = iter(enumerate(tasks))
    running: dict[Future[object], tuple[int, int]] = {}
    try:
        for worker in range(len(workers)):
            give_next_task(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                (worker, position), error = running.pop(future), future.exception()
                if isinstance(error, BrokenProcessPool):
                    executors[worker].shutdown(kill_workers=True)
                    executors[worker] = start(worker)
                    error = DecurveError("Its process died, perhaps for lack of memory.")
                give_next_task(worker)
                yield position, error
    finally:
        for executor in executors:
            executor.shutdown(kill_workers=True)


def _isolated_on_dask(
    work: Callable[..., object], tasks: Sequence[Arguments], scheduler: str
) -> Iterator[tuple[int, BaseException | None]]:
    with _dask(scheduler) as client:
        from distributed import as_completed

        positions = {client.submit(work, *task, pure=False): k for k, task in enumerate(tasks)}
        for future in as_completed(positions, loop=client.loop):
            position, error = positions.pop(future), future.exception()
            future.release()  # Or Dask would do it again when the worker that did it dies.
            yield position, error


@contextmanager
def _dask(scheduler: str) -> Iterator[Any]:
    require("cluster", "Working on a cluster")
    from distributed import Client

    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DecurveError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from error
    with client:
        if not client.nthreads():
            status(f"Waiting for a worker to join {scheduler}.")
        yield client


def _local(workers: int, processes: bool, **options: Any) -> joblib.Parallel:
    if processes and workers > 1:
        return joblib.Parallel(workers, prefer="processes", **_tied_to_this_process(), **options)
    return joblib.Parallel(workers, prefer="threads", **options)


def _tied_to_this_process() -> dict[str, Any]:
    return {"initializer": _end_with, "initargs": (os.getpid(),)}


def _end_with(parent: int) -> None:
    """Make this worker exit once its parent is gone. A killed parent cannot see to that itself."""
    import psutil

    def watch() -> None:
        # On Windows, `os.getppid` goes on naming a parent that has died.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_SECONDS_BETWEEN_LOOKS_AT_PARENT)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
