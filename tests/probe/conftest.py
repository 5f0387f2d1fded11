import warnings

import pytest
import torch

from decurve.probe import PassedOverWarning


@pytest.fixture(autouse=True)
def _seeded_and_strict():
    """A layer may be passed over only where a test expects it."""
    torch.manual_seed(0)
    with warnings.catch_warnings():
        warnings.simplefilter("error", PassedOverWarning)
        yield
