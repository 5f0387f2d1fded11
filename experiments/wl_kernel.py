"""The Weisfeiler–Leman subtree kernel (Shervashidze et al. 2011) on the folds of ExpGNN's sweeps.

    python experiments/wl_kernel.py

It reads the nodes' labels, and not their continuous attributes. Each fold chooses the rounds of
refinement and the SVM's C on the graphs on which a network chooses its epoch.
"""

from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import SVC

from decurve import data
from decurve.train.sweeps.grid import expand

HERE = Path(__file__).parent
ROUNDS, PENALTIES = (1, 3, 5), (1, 10, 100)


def kernels(dataset, rounds):
    """After each round, the counts of colours that two graphs share so far: (graphs, graphs)."""
    whole = dataset.graphs.batch(np.arange(len(dataset)))
    owner, (sender, receiver) = whole.batch.numpy(), whole.edge_index.numpy()
    labels = whole.x.numpy()[:, dataset.features.node_attributes :]
    colour = np.unique(np.c_[labels, 0 * owner], axis=0, return_inverse=True)[1]
    rng, total = np.random.default_rng(0), 0
    for _ in range(rounds + 1):
        counts = sparse.csr_array((np.ones(len(owner)), (owner, colour)))
        yield (total := total + (counts @ counts.T).toarray())
        # A sum of random 64-bit words stands for the multiset of the neighbours' colours.
        own, theirs = rng.integers(2**64, size=(2, colour.max() + 1), dtype=np.uint64)[:, colour]
        np.add.at(own, receiver, theirs[sender])
        colour = np.unique(own, return_inverse=True)[1]


def accuracies(dataset, folds):
    """The validation and test accuracy of every fold and setting."""
    y = dataset.y.numpy()
    for rounds, kernel in enumerate(kernels(dataset, max(ROUNDS))):
        if rounds not in ROUNDS:
            continue
        lengths = np.sqrt(kernel.diagonal())
        cosines = kernel / lengths / lengths[:, None]
        for fold, parts in enumerate(folds):
            train, val, test = ((cosines[np.ix_(part, parts.train)], y[part]) for part in parts)
            for penalty in PENALTIES:
                svm = SVC(C=penalty, kernel="precomputed").fit(*train)
                yield {"fold": fold, "val": svm.score(*val), "test": svm.score(*test)}


def row(source):
    start, dataset = process_time(), data.load(source.path)
    tried = pd.DataFrame(accuracies(dataset, data.folds(dataset, source.folds, source.split_seed)))
    chosen = tried.loc[tried.groupby("fold")["val"].idxmax(), "test"]
    seconds = round(process_time() - start)
    return {
        "data": source.path,
        "test_mean": chosen.mean(),
        "test_sd": chosen.std(),
        "cpu_seconds": seconds,
    }


if __name__ == "__main__":
    jobs = (job for file in sorted(HERE.glob("expgnn-*.toml")) for job in expand(file, None))
    sources = {job.config.data.path: job.config.data for job in jobs}
    table = pd.DataFrame(map(row, sources.values())).round(4)
    table.to_csv(HERE / "results/wl-kernel.csv", index=False)
    print(table.to_string())
