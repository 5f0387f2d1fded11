"""What a finished run writes: its validation errors, test predictions and map of embeddings."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from decurve.data.features.molecules import Molecules
from decurve.runs import EMBEDDINGS_FILE, TEST_PREDICTIONS_FILE
from decurve.tables import unescape_formula, write_table
from decurve.train.applicability import Domain
from decurve.train.conformal import ValidationErrors
from decurve.train.prediction import estimate_columns, node_column, validation_errors
from decurve.train.preparation import Prepared

_MAPPED_GRAPHS = 1000


def finish(run: Prepared, folder: Path) -> None:
    """What is done once, with the model at its best epoch, before the last checkpoint."""
    _record_limits(run)
    _write_test_predictions(run, folder)


def _record_limits(run: Prepared) -> None:
    """Have the model remember its validation errors, and what its training graphs were like."""
    model, dataset, batches, _ = run
    training, val = batches.parts["train"], batches.parts.get("val", np.empty(0, np.int64))
    if isinstance(dataset.features, Molecules):
        model.about.domain = Domain.of(dataset.graphs.take(training), dataset.features)
    if dataset.task != "regression":
        return
    labels = pd.DataFrame(batches.labels(training).numpy())
    model.about.label_ranges = list(zip(labels.min(), labels.max(), strict=True))
    errors = []
    if len(val):
        errors = (model.infer(batches.graphs, val).estimates - batches.labels(val)).tolist()
    key = hashlib.sha256(dataset.fingerprint.encode() + val.tobytes()).hexdigest()[:16]
    model.about.validation = ValidationErrors(key=key, errors=errors)


def _write_test_predictions(run: Prepared, folder: Path) -> None:
    """Write each test graph's or node's labels beside what the model predicts for it."""
    model, dataset, batches, _ = run
    test = batches.parts["test"]
    y, estimates = batches.labels(test), model.infer(batches.graphs, test).estimates
    which = pd.DataFrame({"graph": test})
    if dataset.task == "node-classification":
        sizes, names = batches.graphs.sizes[test], dataset.nodes and dataset.nodes.names
        graphs = test if dataset.nodes is None else [0]
        which = pd.DataFrame({"graph": np.repeat(graphs, sizes), "node": node_column(sizes, names)})
        which, y, estimates = which[(y >= 0).numpy()], y[y >= 0], estimates[y >= 0]
    elif dataset.smiles is not None:
        which["smiles"] = [dataset.smiles[graph] for graph in test]
    predicted = estimate_columns(model.task, estimates, validation_errors([model]))
    table = which.assign(**model.task.truth(y), **predicted)
    write_table(table, folder / TEST_PREDICTIONS_FILE)


def join_test_predictions(folds: Sequence[Path], folder: Path) -> None:
    """Write the test predictions of all folds as one table, provided that each fold has them."""
    files = [fold / TEST_PREDICTIONS_FILE for fold in folds]
    if all(file.exists() for file in files):
        tables = (pd.read_csv(file, dtype=str, keep_default_na=False) for file in files)
        table = pd.concat(dict(enumerate(tables, 1)), names=["fold"]).map(unescape_formula)
        write_table(table.reset_index("fold"), folder / TEST_PREDICTIONS_FILE)


def write_embedding_map(run: Prepared, folder: Path) -> None:
    """Write the t-SNE of a classifier's embeddings of training graphs, as in ExpGNN's Figure 3."""
    from sklearn.manifold import TSNE

    model, batches = run.model, run.batches
    chosen = np.sort(np.random.default_rng(0).permutation(batches.parts["train"])[:_MAPPED_GRAPHS])
    embeddings = np.asarray(model.infer(batches.graphs, chosen, embed=True).embeddings)
    if len(np.unique(embeddings, axis=0)) < 2:
        points = np.zeros((len(chosen), 2))
    else:
        start = "pca" if embeddings.shape[1] > 1 else "random"
        tsne = TSNE(perplexity=min(30, (len(chosen) - 1) / 3), init=start, random_state=0)
        points = tsne.fit_transform(embeddings)
    labels = np.array(model.about.classes)[batches.labels(chosen).numpy()]
    table = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "label": labels})
    write_table(table, folder / EMBEDDINGS_FILE)
