"""Independent pieces of work, spread over threads."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from time import perf_counter

import numba
import numpy as np
from numpy.typing import ArrayLike

from decurve.arrays import Bools
from decurve.progress import track

Worker = Callable[[int, int, Bools], object]
"""Does items `start` to `stop`. A long one returns early once its one-element flag is set."""

_CHUNK_SECONDS = 0.05


class _Dealer:
    """Hands out runs of items that take about `_CHUNK_SECONDS`, and shorter ones near the end."""

    def __init__(self, costs: ArrayLike, threads: int) -> None:
        self.spent = np.concatenate([[0.0], np.cumsum(costs, dtype=np.float64)])
        self._threads, self._next = threads, 0
        self._lock = threading.Lock()

    def deal(self, budget: float) -> range:
        with self._lock:
            start = self._next
            fair_share = (self.spent[-1] - self.spent[start]) / (2 * self._threads - 1)
            stop = int(self.spent.searchsorted(self.spent[start] + min(budget, fair_share)))
            self._next = min(max(stop, start + 1), len(self.spent) - 1)
            return range(start, self._next)


def thread_count(threads: int | None) -> int:
    """The number of threads that was asked for, or else one for each core."""
    return threads or int(numba.config.NUMBA_NUM_THREADS)


def run_in_threads(
    new_worker: Callable[[], Worker],
    costs: ArrayLike,
    threads: int | None,
    description: str,
    brief: bool = False,
) -> None:
    """Do one item per entry of `costs`, which are positive guesses at their relative times.

    Each thread calls `new_worker` once, so a worker may own scratch arrays. The calling thread
    only waits, which lets Ctrl-C through at once. Work that the caller knows to be `brief`, a
    millisecond or so, is done in the calling thread, because starting another would take longer.
    """
    if not np.size(costs):
        return
    if brief:
        new_worker()(0, np.size(costs), np.zeros(1, dtype=np.bool_))
        return
    threads = min(thread_count(threads), np.size(costs))
    dealer = _Dealer(costs, threads)
    cancelled = np.zeros(1, dtype=np.bool_)
    news: SimpleQueue[float | BaseException | None] = SimpleQueue()

    def work() -> None:
        try:
            worker, budget = new_worker(), 0.0
            while not cancelled[0] and (items := dealer.deal(budget)):
                began = perf_counter()
                worker(items.start, items.stop, cancelled)
                cost = dealer.spent[items.stop] - dealer.spent[items.start]
                budget = cost * min(16, _CHUNK_SECONDS / (perf_counter() - began + 1e-9))
                news.put(cost)
            news.put(None)
        except BaseException as error:
            news.put(error)

    try:
        for _ in range(threads):
            threading.Thread(target=work, daemon=True).start()
        with track(description, dealer.spent[-1]) as task:
            while threads:
                try:
                    # An endless wait would miss a Ctrl-C on Windows, or one sent to a worker.
                    item = news.get(timeout=0.1)
                except Empty:
                    continue
                if isinstance(item, BaseException):
                    raise item
                if item is None:
                    threads -= 1
                else:
                    task.advance(item)
    finally:
        cancelled[0] = True
