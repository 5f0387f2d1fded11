"""Wide integers become floats, and are halved, exactly as Python's own integers do."""

import random

import numba
import numpy as np
import pytest

from decurve.kernels import wide


@numba.njit
def convert_and_halve(integers, floats, halves):
    for i in range(len(integers)):
        floats[i] = wide.real(integers[i])
        halves[i] = integers[i] >> 1


@pytest.mark.parametrize("bits", wide.WIDTHS)
def test_conversions_round_as_pythons_do(bits):
    rng, ties = random.Random(0), range(1, bits - 56)
    sizes = [0, 1, *(rng.getrandbits(size) for size in range(1, bits - 1))]
    # Halfway between two floats, and the least step to either side.
    sizes += [((2**53 + odd) << at) + step for at in ties for odd in (1, 3) for step in (-1, 0, 1)]
    values = [*sizes, *(-size for size in sizes)]
    integers, halves = (wide.zeros(len(values), bits) for _ in range(2))
    raw = b"".join(value.to_bytes(bits // 8, "little", signed=True) for value in values)
    integers[:] = np.frombuffer(raw, integers.dtype)
    convert_and_halve(integers, floats := np.empty(len(values)), halves)
    assert floats.tolist() == [float(value) / wide.scale(bits) for value in values]
    assert wide.to_python(halves) == [value >> 1 for value in values]
