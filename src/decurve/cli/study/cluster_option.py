"""The option that sends the measuring to a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

from typer import Option

Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Share the measuring among this Dask cluster.")
]


def on_cluster(scheduler: str | None) -> AbstractContextManager[None]:
    """Within the block, long measurements go to the cluster, if one was named."""
    if scheduler is None:
        return nullcontext()
    from decurve.parallel import cluster

    return cluster(scheduler)
