from decimal import Decimal

import numpy as np
import pytest

import decurve
from decurve.geometry.transport import network_simplex
from decurve.kernels import wide
from tests.oracle import assert_exact
from tests.samples import digraph


@pytest.mark.parametrize("seed", range(5))
def test_blands_rule_finds_the_same_optimum(seed, monkeypatch):
    """Equal lengths tie everywhere, which is where a simplex could cycle."""
    weights = digraph(seed, 30, 0.1, deviation=0)
    expected = decurve.curvature(weights, pairs="all").values
    monkeypatch.setattr(network_simplex, "PATIENCE", 0)
    assert_exact(decurve.curvature(weights, pairs="all").values, expected)


@pytest.mark.parametrize("bits", wide.WIDTHS)
def test_integers_of_every_width(bits):
    numbers = [0, 1, 2**53 - 1, (2**53 - 1) << (bits - 57)]
    for values in (np.array(numbers, float), np.array([Decimal(n) for n in numbers])):
        assert wide.to_python(wide.integers(values, bits)) == numbers
