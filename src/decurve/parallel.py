"""Sharing work among threads, local processes or a Dask cluster.

`pool` suits many small tasks, `in_order` a long job in chunks, and `isolated` a few long tasks
that may fail. `configured_pool` is the pool that the user asked for with `joblib.parallel_config`.
No worker process outlives the process that started it.
"""

import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import closing, contextmanager, suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.parallel import LokyBackend, get_active_backend

from decurve.checks import check_count
from decurve.errors import DecurveError, require
from decurve.progress import Bar, status, track

Result = TypeVar("Result")
Arguments = tuple[Any, ...]
_News = Generator[tuple[int, float, list[Any]], None, None]
"""The position of a task, the part of it that is done, and a list of its result if it has one."""

# Threads start at once, but the part of a task that holds the interpreter lock limits how many
# can be kept busy. Processes take seconds to start, and hundreds of megabytes if they need torch.
_MOST_THREADS, _MANY_TASKS = 4, 200
_WORTH_PROCESSES_SECONDS, _MOST_CHUNK_WORKERS, _TIMED_CHUNKS = 15.0, 8, 2
_SECONDS_TO_WAIT_FOR_WORKERS = 24 * 3600  # A batch queue may take its time.
_SECONDS_BETWEEN_LOOKS_AT_PARENT = 0.2
_SECONDS_BETWEEN_REPORTS = 0.5


class Pool(NamedTuple):
    """Workers that take tasks only as fast as they finish them. Each may use `threads` threads."""

    parallel: joblib.Parallel
    threads: int
    size: int = 1  # how many workers there are
    client: Any = None  # of the Dask cluster that they belong to

    def map(self, work: Callable[..., Result], tasks: Iterable[Arguments]) -> Iterator[Result]:
        """`work(*task)` for each task, in the order in which they finish."""
        results: Iterator[Result] = self.parallel(joblib.delayed(work)(*task) for task in tasks)
        return results

    def share(
        self,
        description: str,
        work: Callable[..., Result],
        common: Any,
        tasks: Iterable[Arguments],
        amounts: Sequence[float],
    ) -> list[Result]:
        """`work(common, threads, *task)` for each task, in order and with a progress bar.

        Each worker is sent `common` once, and does one task at a time on all its `threads`.
        `amounts` says how much work each task is. On Dask, the bar moves with any bar of the same
        `description` in `work`, and a task whose worker is lost is done by another.
        """
        results, done = {}, [0.0] * len(amounts)
        if self.client is None:
            news = self._shared_by_joblib(work, common, tasks)
        else:
            news = _shared_on_dask(self.client, description, work, common, tasks, len(amounts))
        with track(description, sum(amounts)) as bar, closing(news):
            for position, part, result in news:
                if part > done[position]:
                    bar.advance((part - done[position]) * amounts[position])
                    done[position] = part
                if result:
                    results[position] = result[0]
        return [results[position] for position in range(len(amounts))]

    def _shared_by_joblib(
        self, work: Callable[..., object], common: Any, tasks: Iterable[Arguments]
    ) -> _News:
        calls = ((k, work, common, self.threads, *task) for k, task in enumerate(tasks))
        try:
            yield from self.map(_unseen, calls)
        except BrokenProcessPool as error:
            raise DecurveError("A worker process died, perhaps for lack of memory.") from error


def core_count(jobs: int | None = None) -> int:
    """The number of cores to use: `jobs`, or by default all that this process may use."""
    return int(joblib.cpu_count()) if jobs is None else check_count("jobs", jobs, least=1)


@contextmanager
def pool(tasks: int, jobs: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers for this many tasks: `jobs` local cores, or the Dask cluster at `scheduler`."""
    streamed = {"return_as": "generator_unordered", "batch_size": 1}
    if scheduler is not None:
        with cluster(scheduler):
            yield Pool(joblib.Parallel(-1, **streamed), 1)
        return
    cores = core_count(jobs)
    workers = max(1, min(cores, tasks))
    processes = workers > _MOST_THREADS and tasks >= _MANY_TASKS
    yield Pool(_local(workers, processes, **streamed), -(-cores // workers), workers)


@contextmanager
def cluster(scheduler: str) -> Iterator[None]:
    """Within the block, joblib's work goes to the Dask cluster at this address."""
    patience = {"wait_for_workers_timeout": _SECONDS_TO_WAIT_FOR_WORKERS}
    with _dask(scheduler) as client, joblib.parallel_config("dask", client=client, **patience):
        yield


def is_configured() -> bool:
    """Whether an enclosing `joblib.parallel_config` asks for other processes.

    A task of some pool does not count as enclosed, since it would wait for its own worker.
    """
    backend, jobs = get_active_backend()
    if not hasattr(backend, "client"):
        return (
            not getattr(backend, "uses_threads", False) and backend.effective_n_jobs(jobs or 1) > 1
        )
    from distributed import get_worker

    with suppress(ValueError):
        get_worker()
        return False
    return True


def configured_pool() -> Pool:
    """The workers of the enclosing `joblib.parallel_config`, given that it `is_configured`."""
    backend, jobs = get_active_backend()
    workers = backend.effective_n_jobs(jobs)  # On Dask, this waits for the first to join.
    if client := getattr(backend, "client", None):
        return Pool(joblib.Parallel(-1), 1, max(1, len(client.nthreads())), client)
    options = _tied_to_this_process() if isinstance(backend, LokyBackend) else {}
    options["return_as"] = "generator_unordered" if backend.supports_return_generator else "list"
    # Large arrays reach the workers as files. Were they read-only, numba would compile anew.
    parallel = joblib.Parallel(workers, batch_size=1, mmap_mode="c", **options)
    return Pool(parallel, max(1, core_count() // workers), workers)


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


def _shared_on_dask(
    client: Any,
    description: str,
    work: Callable[..., object],
    common: Any,
    tasks: Iterable[Arguments],
    unfinished: int,
) -> _News:
    # joblib would scatter `common`, and scattered data are lost with their worker. The scheduler
    # can make the result of a task again.
    from distributed import KilledWorker
    from distributed.protocol.pickle import dumps

    def submit(*call: Any, worker: str | None = None) -> Any:
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False, **place)

    def give_tasks_to_idle_workers() -> None:
        threads = client.nthreads()
        for worker in sorted(threads.keys() - {worker for worker, _ in running.values()}):
            for position, task in islice(waiting, 1):
                # Dask drops the spare replicas of one result, so each worker has its own.
                if worker not in copies:
                    copies[worker] = submit(pickle.loads, packed, worker=worker)
                given = work, copies[worker], threads[worker], dumps(task)
                future = submit(_reporting, topic, position, description, *given, worker=worker)
                running[future] = worker, position
                future.add_done_callback(finished.put)

    waiting, topic = enumerate(tasks), f"decurve-{uuid4().hex}"
    packed = submit(bytes, dumps(common))
    finished: SimpleQueue[Any] = SimpleQueue()
    running: dict[Any, tuple[str, int]] = {}
    copies: dict[str, Any] = {}
    parts: dict[int, float] = {}
    try:
        client.subscribe_topic(topic, lambda event: parts.update([event[1]]))
        while unfinished:
            give_tasks_to_idle_workers()
            with suppress(Empty):
                future = finished.get(timeout=_SECONDS_BETWEEN_REPORTS)
                yield running[future][1], 1, [future.result()]
                del running[future]
                future.release()  # Or Dask would do it again when the worker that did it dies.
                unfinished -= 1
            yield from ((position, part, []) for position, part in parts.copy().items())
    except KilledWorker as error:
        raise DecurveError(
            "One part of the work killed every worker that took it, perhaps for lack of memory."
        ) from error
    except (CancelledError, OSError) as error:
        raise DecurveError(f"The Dask cluster gave up the work: {error}") from error
    finally:
        for future in packed, *copies.values(), *running:
            future.release()
        if client.status == "running":
            client.unsubscribe_topic(topic)


class _Reporter(Bar):
    """The bar of a task on a Dask worker. It tells the client, and ends a task that is unwanted."""

    def __init__(self, description: str, topic: str, position: int) -> None:
        from distributed import get_worker

        super().__init__(description, total=1, done=0, shown=False, hint="", parent=None)
        self._worker, self._topic, self._position = get_worker(), topic, position
        self._task = self._worker.state.tasks[self._worker.get_current_task()]
        self._last_report = time.monotonic()

    def advance(self, amount: float = 1, detail: str | None = None) -> None:
        super().advance(amount, detail)
        if self._task.state == "cancelled":
            raise CancelledError
        if (now := time.monotonic()) - self._last_report > _SECONDS_BETWEEN_REPORTS:
            self._last_report = now
            self._worker.log_event(self._topic, (self._position, float(self._done)))


def _reporting(
    topic: str,
    position: int,
    description: str,
    work: Callable[..., Result],
    common: Any,
    threads: int,
    task: bytes,
) -> Result:
    with _Reporter(description, topic, position).part(1), track("", 1):
        return work(common, threads, *pickle.loads(task))


def _unseen(position: int, work: Callable[..., object], *task: Any) -> tuple[int, float, list[Any]]:
    with track("", 1):  # A bar that never moves hides those inside it.
        return position, 1, [work(*task)]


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
