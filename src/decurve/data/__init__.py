"""Data sets, their splits, and batches of them."""

from decurve.data.batching import Loader
from decurve.data.dataset import Dataset, Fold, MetricName, Split, Task
from decurve.data.encodings import with_encodings
from decurve.data.loading import load
from decurve.data.new_inputs import Rows, featurise
from decurve.data.packed import PackedGraphs
from decurve.data.sources.archive import save
from decurve.data.sources.benchmarks.catalogue import BENCHMARKS, download
from decurve.data.sources.synthetic import cluster_like, pattern_like
from decurve.data.splits import folds, split

__all__ = [
    "BENCHMARKS",
    "Dataset",
    "Fold",
    "Loader",
    "MetricName",
    "PackedGraphs",
    "Rows",
    "Split",
    "Task",
    "cluster_like",
    "download",
    "featurise",
    "folds",
    "load",
    "pattern_like",
    "save",
    "split",
    "with_encodings",
]
