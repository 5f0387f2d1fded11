"""Graphs made as PATTERN's and CLUSTER's are, in the benchmarks' numbers, for scores.toml.

python experiments/blocks/generate.py $DATA
"""

import sys
from pathlib import Path

from decurve import data

TRAINING = 10_000


def save(graphs, path):
    """The graphs past the training ones validate and test, half each."""
    middle = (TRAINING + len(graphs)) // 2
    parts = {"train": graphs[:TRAINING], "val": graphs[TRAINING:middle], "test": graphs[middle:]}
    data.save(data.load(parts), path)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    save(data.pattern_like(14_000, patterns=100), folder / "pattern-like.npz")
    save(data.cluster_like(12_000), folder / "cluster-like.npz")
