"""A rough plan by Sinkhorn's iteration, which tells the simplex where to begin.

The plan with some entropy is P(u,v) = p(u) q(v) L(u,v), where p and q are the masses. A first plan
that fills the cells in the order of their *lift* L leaves fewer pivots than one that goes by cost.
Nothing here bears on the optimum, so 32-bit floats do, and a float's bits serve as its logarithm.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from decurve.arrays import Index
from decurve.kernels.compile import step
from decurve.kernels.simd import (
    LANES,
    aligned_zeros,
    bits_of,
    from_bits,
    greatest,
    least,
    load,
    masked,
    minus,
    over,
    plus,
    repeated,
    rough,
    store,
    times,
    total,
    where_below,
    whole,
)
from decurve.kernels.wide import Exact

Singles = NDArray[np.float32]

_OCTAVE = 1 << 23  # what doubling a float adds to its bits
_ONE = 127 * _OCTAVE
_ROW = (1 << 16) - 1  # the low bits of a logarithm, which name a row instead
_RANKS = 64
# These bounds keep all products normal floats. Subnormal ones take a hundred times as long.
_TOP, _DEPTH, _MOST_SCALING, _LEAST_SHARE = 40, 90, 2.0**30, 2.0**-20


class Guess(NamedTuple):
    """L(u,v) is in proportion to kernel(u,v) × scaling(v) / (reach(u) × need(v))."""

    kernel: Singles  # laid out as the tableau's costs
    share: Singles  # by column: p
    reach: Singles  # by column: Σ_v kernel(u,v) × scaling(v)
    need: Singles  # by row: q
    scaling: Singles  # by row
    sums: Singles  # (rows, LANES)
    received: Singles  # by row
    open: NDArray[np.int32]  # for each row that is open: log(scaling / need), and the row
    place: NDArray[np.int32]  # by row: where it is in `open`
    best: NDArray[np.int32]  # by column: the greatest log(kernel × scaling / need), and its row
    first: NDArray[np.int32]  # by rank: the first of a linked list of columns
    next: NDArray[np.int32]  # by column; −1 at the end


def new_guess(rows: int, blocks: int, size: int) -> Guess:
    """Room for so many rows, blocks of columns, and rows × blocks."""
    assert rows <= _ROW, "the tableau would not fit in memory"
    by_row = rows // LANES + 1
    floats = size, blocks, blocks, by_row, by_row, rows, by_row
    integers = by_row, by_row, blocks, _RANKS // LANES, blocks
    return Guess(
        *(aligned_zeros(count, 32) for count in floats),
        *(aligned_zeros(count, 32).view(np.int32) for count in integers),
    )


@step
def _all(value: float | np.floating[Any]) -> Any:
    return repeated(np.float32(value))


@step
def _set_shares(guess: Guess, masses: Exact, rows: int, blocks: int) -> None:
    columns, moved = masses[rows:], _all(0)
    for block in range(blocks):
        store(guess.share, block, rough(load(columns, block)))
        moved = plus(moved, load(guess.share, block))
    part = _all(np.float32(1) / max(total(moved), np.float32(2.0**-120)))
    for block in range(blocks):
        share = times(load(guess.share, block), part)
        store(
            guess.share,
            block,
            where_below(_all(0), share, greatest(share, _all(_LEAST_SHARE)), share),
        )
    for block in range((rows + LANES - 1) // LANES):
        need = greatest(times(rough(load(masses, block)), part), _all(_LEAST_SHARE))
        store(guess.need, block, need)
        store(guess.scaling, block, need)


@step
def _set_kernel(guess: Guess, costs: Exact, rows: int, blocks: int, sharp: float) -> None:
    """2^(−sharp × cost / mean cost), once the rows' means and the columns' minima are taken off."""
    kernel, means = guess.kernel, guess.received
    for row in range(rows):
        store(guess.sums, row, _all(0))
    for block in range(blocks):
        share = load(guess.share, block)
        for row in range(rows):
            cost = rough(load(costs, block * rows + row))
            store(kernel, block * rows + row, cost)
            store(guess.sums, row, plus(load(guess.sums, row), times(cost, share)))
    for row in range(rows):
        means[np.uint64(row)] = total(load(guess.sums, row))
    spread = _all(0)
    for block in range(blocks):
        lowest = _all(np.inf)
        for row in range(rows):
            lowest = least(
                minus(load(kernel, block * rows + row), repeated(means[np.uint64(row)])), lowest
            )
        store(guess.reach, block, lowest)
        spread = minus(spread, times(lowest, load(guess.share, block)))
    sharpness = _all(np.float32(sharp * _OCTAVE) / max(total(spread), np.float32(2.0**-90)))
    for block in range(blocks):
        lowest = load(guess.reach, block)
        for row in range(rows):
            cost = minus(
                minus(load(kernel, block * rows + row), repeated(means[np.uint64(row)])), lowest
            )
            fall = whole(least(times(cost, sharpness), _all(_DEPTH * _OCTAVE)))
            log = minus(repeated(np.int32(_ONE + _TOP * _OCTAVE)), fall)
            store(kernel, block * rows + row, from_bits(masked(log, repeated(np.int32(~_ROW)))))


@step
def _term(guess: Guess, rows: int, block: int, row: Index) -> Any:
    return times(load(guess.kernel, block * rows + row), repeated(guess.scaling[np.uint64(row)]))


@step
def _reach(guess: Guess, rows: int, block: int) -> Any:
    # Two sums go side by side, since each addition must wait for the one before it.
    reach, other = _term(guess, rows, block, np.int64(0)) if rows & 1 else _all(0), _all(0)
    for row in range(rows & 1, rows, 2):
        reach = plus(reach, _term(guess, rows, block, row))
        other = plus(other, _term(guess, rows, block, row + 1))
    return plus(reach, other)


@step
def _bounded(scaling: Any) -> Any:
    return least(greatest(scaling, _all(1 / _MOST_SCALING)), _all(_MOST_SCALING))


@step
def _rescale(guess: Guess, rows: int, blocks: int) -> None:
    """One step, in which each row is scaled so as to receive what it needs."""
    for row in range(rows):
        store(guess.sums, row, _all(0))
    for block in range(blocks):
        weight = over(times(load(guess.share, block), _all(2.0**_TOP)), _reach(guess, rows, block))
        for row in range(rows):
            sent = times(load(guess.kernel, block * rows + row), weight)
            store(guess.sums, row, plus(load(guess.sums, row), sent))
    for row in range(rows):
        guess.received[np.uint64(row)] = total(load(guess.sums, row))
    for block in range((rows + LANES - 1) // LANES):
        need = times(load(guess.need, block), _all(2.0**_TOP))
        old, new = load(guess.scaling, block), _bounded(over(need, load(guess.received, block)))
        # Going about half as far again converges sooner.
        further = over(plus(times(new, _all(3)), old), plus(new, times(old, _all(3))))
        store(guess.scaling, block, _bounded(times(new, further)))


@step
def estimate(guess: Guess, costs: Exact, masses: Exact, rows: int, blocks: int) -> None:
    """Find the lifts for a tableau's costs and masses, and open all rows."""
    # Larger problems repay more steps, and more steps allow less entropy.
    steps = 2 * (rows >= 4) + (rows >= 16) + (rows >= 48) + (rows >= 144)
    steps += 2 * (blocks >= 32) + 2 * (blocks >= 128)
    _set_shares(guess, masses, rows, blocks)
    _set_kernel(guess, costs, rows, blocks, 4 + 1.5 * steps)
    for _ in range(steps):
        _rescale(guess, rows, blocks)
    for block in range(blocks):
        store(guess.reach, block, _reach(guess, rows, block))
    for row in range(np.uint64(rows)):
        log = np.float32(guess.scaling[row] / guess.need[row]).view(np.int32) - _ONE
        guess.open[row], guess.place[row] = log & ~_ROW | np.int64(row), row


@step
def find_likeliest(guess: Guess, rows: int, open_rows: int, block: int) -> None:
    """Find for each column of a block the open row of the greatest lift."""
    best = repeated(np.int32(-(2**31)))
    for i in range(np.uint64(open_rows)):
        row = guess.open[i]
        logs = bits_of(load(guess.kernel, block * rows + (row & _ROW)))
        best = greatest(plus(logs, repeated(row)), best)
    store(guess.best, block, best)


@step
def likeliest(guess: Guess, column: int) -> np.uint32:
    """The row that was last found for a column."""
    return np.uint32(guess.best[np.uint64(column)] & _ROW)


@step
def rank(guess: Guess, column: int) -> int:
    """A column's greatest lift, in half octaves below 2¹², and from 0 to 63."""
    reach = np.float32(guess.reach[np.uint64(column)]).view(np.int32)
    below = 12 * _OCTAVE - guess.best[np.uint64(column)] + reach
    return int(min(max(below // (_OCTAVE // 2), 0), _RANKS - 1))


@step
def enqueue(guess: Guess, waiting: int, column: int, rank: int) -> int:
    """Add a column to the list of its rank. `waiting` is the set of the ranks that have a list."""
    first = guess.first[np.uint64(rank)]
    guess.next[np.uint64(column)] = first if waiting >> rank & 1 else -1
    guess.first[np.uint64(rank)] = column
    return waiting | 1 << rank


@step
def close(guess: Guess, open_rows: int, row: np.uint32) -> None:
    """Take a row out of so many open ones."""
    last, place = guess.open[np.uint64(open_rows - 1)], guess.place[row]
    guess.open[np.uint64(place)], guess.place[np.uint64(last & _ROW)] = last, place
