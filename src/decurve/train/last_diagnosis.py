"""Diagnosing a finished run's network as it was after its last epoch."""

import numpy as np

from decurve.probe import batch_statistics
from decurve.probe.diagnosis.run_diagnosis import diagnose_step
from decurve.train.preparation import Prepared
from decurve.train.run_folder import RunFolder

_MOST_GRAPHS = 16
# Every layer keeps its tensors for many backward passes, so the batch is less than a training pass.
_SHARE_OF_A_PASS = 0.25


def diagnose_last_epoch(run: Prepared, folder: RunFolder) -> None:
    """Write `diagnosis.json`, from the first test graphs."""
    model, batches, config = run.model, run.batches, run.model.config
    if (saved := folder.read_checkpoint()) is None:
        return
    held_out = batches.parts["test"][:_MOST_GRAPHS]
    pairs = np.cumsum(batches.graphs.pair_counts(batches.dense)[held_out])
    chosen = held_out[: max(np.sum(pairs <= _SHARE_OF_A_PASS * batches.max_pairs), 1)]
    keepers = () if config.train.frozen_norms else batch_statistics.statistics_layers(model.network)
    diagnose_step(
        folder.path,
        config.train.epochs,
        config.probe.needs,
        model.network,
        batches.graphs.batch(chosen),
        forward=lambda network, batch: network(batch),
        live=list(keepers),
        weights={name.removeprefix("network."): w for name, w in saved["last"].items()},
    )
