"""A binary heap of nodes by their `reach`. It counts from 1, and slot 0 means not in it."""

from typing import Protocol

import numpy as np

from decurve.kernels.compile import step
from decurve.kernels.simplex.forest import Nodes
from decurve.kernels.wide import Exact


class Queue(Protocol):
    """Any named tuple with these fields."""

    @property
    def reach(self) -> Exact: ...
    @property
    def heap(self) -> Nodes: ...
    @property
    def slot(self) -> Nodes: ...


@step
def sift_up(queue: Queue, v: np.uint32, at: int) -> None:
    heap, slot = queue.heap, queue.slot
    while at > 1 and queue.reach[v] < queue.reach[heap[at // 2]]:
        heap[at] = heap[at // 2]
        slot[heap[at]] = at
        at //= 2
    heap[at], slot[v] = v, at


@step
def remove_first(queue: Queue, remaining: int) -> None:
    """The hole descends to a leaf of the heap, and the last entry fills it."""
    heap, slot = queue.heap, queue.slot
    first, last, at = heap[1], heap[remaining + 1], 1
    while 2 * at <= remaining:
        child = 2 * at
        child += child < remaining and queue.reach[heap[child + 1]] < queue.reach[heap[child]]
        heap[at] = heap[child]
        slot[heap[at]] = at
        at = child
    sift_up(queue, last, at)
    slot[first] = 0
