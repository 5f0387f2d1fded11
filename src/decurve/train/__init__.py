"""Training, cross-validation and sweeps, in folders that survive any interruption."""

# ruff: noqa: E402

from decurve.errors import require

require("nn", "Training")

from decurve.train.config import Config
from decurve.train.model import Model, load
from decurve.train.running import fit
from decurve.train.settings import configure, recipes
from decurve.train.sweeping import sweep

__all__ = ["Config", "Model", "configure", "fit", "load", "recipes", "sweep"]
