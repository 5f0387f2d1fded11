"""Sending joblib's work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from decurve.errors import DecurveError, require
from decurve.progress import say

_SECONDS_TO_WAIT_FOR_WORKERS = 24 * 3600  # A batch queue may take its time.


@contextmanager
def on_dask(scheduler: str) -> Iterator[None]:
    """Within this block, a `joblib.Parallel` runs on the scheduler at that address."""
    require("cluster", "Working on a cluster")
    from distributed import Client

    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DecurveError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from error
    patience = {"wait_for_workers_timeout": _SECONDS_TO_WAIT_FOR_WORKERS}
    with client, joblib.parallel_config("dask", client=client, **patience):
        if not client.nthreads():
            say(f"Waiting for a worker to join {scheduler}.")
        yield
