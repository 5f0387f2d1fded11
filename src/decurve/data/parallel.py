"""Chunks of work, done in order on all cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed

from decurve.progress import track

Result = TypeVar("Result")


def in_parallel(
    description: str,
    work: Callable[..., Result],
    chunks: Sequence[tuple[Any, ...]],
    *,
    processes: bool,
) -> Iterator[Result]:
    """`work(*chunk)` for each chunk; in this process, unless `processes` are worth starting."""
    pool = Parallel(n_jobs=-1 if processes else 1, return_as="generator")
    with track(description, len(chunks)) as task:
        for result in pool(delayed(work)(*chunk) for chunk in chunks):
            yield result
            task.advance()
