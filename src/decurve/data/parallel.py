"""Chunks of work, done in order, on several cores where that pays."""

from collections.abc import Callable, Iterable, Iterator
from time import thread_time
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed

from decurve.progress import track

Result = TypeVar("Result")

# A worker must first import PyTorch, which takes seconds and some hundred megabytes.
WORTH_WORKERS_SECONDS = 15.0
_MOST_WORKERS = 8
_TIMED_CHUNKS = 2


def in_parallel(
    description: str, work: Callable[..., Result], chunks: Iterable[tuple[Any, ...]], count: int
) -> Iterator[Result]:
    """`work(*chunk)` for each of `count` chunks. The pace of the first decides on workers."""
    waiting, pace = iter(chunks), []
    with track(description, count) as task:
        for _, chunk in zip(range(_TIMED_CHUNKS), waiting, strict=False):
            start = thread_time()
            result = work(*chunk)
            pace.append(thread_time() - start)
            yield result
            task.advance()
        worth_it = min(pace, default=0) * (count - len(pace)) > WORTH_WORKERS_SECONDS
        pool = Parallel(min(cpu_count(), _MOST_WORKERS) if worth_it else 1, return_as="generator")
        for result in pool(delayed(work)(*chunk) for chunk in waiting):
            yield result
            task.advance()
