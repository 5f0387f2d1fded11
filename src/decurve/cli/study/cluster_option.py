"""The option that sends the measuring to a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

from decurve.cli.headings import Heading

Scheduler = Annotated[
    str | None,
    Heading.MACHINE.option(
        metavar="ADDRESS",
        help="Share the work among the Dask cluster at this address, such as tcp://node1:8786.",
    ),
]


def on_cluster(scheduler: str | None) -> AbstractContextManager[None]:
    """Within the block, long measurements go to the cluster, if one was named."""
    if scheduler is None:
        return nullcontext()
    from decurve.parallel import cluster

    return cluster(scheduler)
