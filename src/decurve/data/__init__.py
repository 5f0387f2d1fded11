"""Data sets, their splits, and batches of them."""

from decurve.data.archive import save
from decurve.data.benchmarks import BENCHMARKS, download
from decurve.data.dataset import Dataset, Fold, Metric, Split, Task
from decurve.data.encodings import with_encodings
from decurve.data.graphs import Graphs
from decurve.data.loader import Loader
from decurve.data.reading import load
from decurve.data.rows import Rows, featurise
from decurve.data.splits import folds, split
from decurve.data.synthetic import pattern_like

__all__ = [
    "BENCHMARKS",
    "Dataset",
    "Fold",
    "Graphs",
    "Loader",
    "Metric",
    "Rows",
    "Split",
    "Task",
    "download",
    "featurise",
    "folds",
    "load",
    "pattern_like",
    "save",
    "split",
    "with_encodings",
]
