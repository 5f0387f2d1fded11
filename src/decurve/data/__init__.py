"""Data sets, their splits, and batches of them."""

from decurve.data.dataset import Dataset, Fold, Metric, Split, Task
from decurve.data.graphs import Graphs
from decurve.data.loader import Loader
from decurve.data.reading import load
from decurve.data.splits import folds, split
from decurve.data.synthetic import pattern_like

__all__ = [
    "Dataset",
    "Fold",
    "Graphs",
    "Loader",
    "Metric",
    "Split",
    "Task",
    "folds",
    "load",
    "pattern_like",
    "split",
]
