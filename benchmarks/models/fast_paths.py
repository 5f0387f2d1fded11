"""What each fast path of the training step saves of a whole call of `train.fit`, on one core.

    python -m benchmarks.models.fast_paths [--molecules N] [--rounds N] [--only NAME]

Each path is switched off in turn. A path is kept only if it saves a quarter of some real call on a
processor with AVX2 alone.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

from benchmarks.inputs import DATA
from benchmarks.timing import print_table
from decurve import data, train
from decurve.train.config.layering import flat_settings

ZINC_CPU = flat_settings(Path(__file__).parents[2] / "experiments/zinc-cpu.toml")
del ZINC_CPU["sweep"]
BRIEF = {"train.epochs": 6, "train.warmup_epochs": 1, "probe.graphs": 0, "output.report": False}
RUNS = {
    "the demo's model": ("demo", {}),
    "`zinc-cpu.toml`": (ZINC_CPU, {}),
    "the paper's GPNN-PE": ("zinc", {"train.epochs": 3}),
    "GRIT, 4 layers": ("zinc", {"model.name": "grit", "model.layers": 4}),
}
# The tests that admit a batch to each path. Without the fused kernels there is no folded step.
PATHS = {
    "the folded step": ["decurve.nn.gpnn.can_fold"],
    "merging equal pairs": ["decurve.nn.folded.stream._can_merge"],
    "all fused kernels": ["decurve.nn.pairs.fused.can_read"],
}


def timed(config, settings, graphs, switched_off=()):
    """The seconds of CPU that a run takes, and its first epoch's loss."""
    with ExitStack() as undo, TemporaryDirectory() as out:
        for name in switched_off:
            undo.enter_context(patch(name, lambda *_: False))
        start = process_time()
        settings = BRIEF | settings | {"machine.threads": 1}
        metrics = train.fit(config, dataset=graphs, settings=settings, out=out)
        return process_time() - start, metrics["history"][0]["train_loss"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--molecules", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", default="", help="a part of the name of the runs to time")
    options = parser.parse_args()
    os.environ["DECURVE_QUIET"] = "1"
    zinc = data.load(DATA / "zinc")
    graphs = [zinc.graphs[number] for number in range(options.molecules)]
    rows = []
    for name, run in RUNS.items():
        if options.only not in name:
            continue
        timed(*run, graphs)  # Kernels compile and encodings are cached here.
        rounds = [
            [timed(*run, graphs, off) for off in [(), *PATHS.values()]]
            for _ in range(options.rounds)
        ]
        (seconds, loss), *without = map(min, zip(*rounds, strict=True))
        assert all(abs(other / loss - 1) < 0.05 for _, other in without), rounds
        rows.append([name, f"{seconds:.1f}", *(f"{1 - seconds / s:.0%}" for s, _ in without)])
    print_table(["run", "seconds", *(f"saved by {path}" for path in PATHS)], rows)


if __name__ == "__main__":
    main()
