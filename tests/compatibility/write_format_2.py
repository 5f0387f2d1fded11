"""How the files in `format-2/` were made. Run it in that folder, with decurve 0.2.0 installed."""

import shutil
from contextlib import suppress
from pathlib import Path

import torch
import transformers

import decurve
from decurve.train.loop.monitor import Monitor

# The recipe for molecules, which has dropout, rings, Muon and frozen norms, at a tiny size.
SETTINGS = {
    "extends": "molecules",
    "model": {"layers": 2, "width": 8, "heads": 2, "adjacency": "rrwp:4+rings"},
    "train": {"epochs": 6, "batch_size": 8, "frozen_norms": 0.5},
    "probe": {"graphs": 2, "epochs": [0, 4, 5, 6]},
    "machine": {"accelerator": "cpu", "threads": 1},
    "output": {"report": False, "checkpoint_seconds": 0},
}


def write_runs():
    shutil.copy("../format-1/molecules.csv", "molecules.csv")
    decurve.data.save(decurve.data.load("molecules.csv"), "molecules.npz")
    decurve.train.fit(SETTINGS, dataset="molecules.csv", out="finished")
    decurve.train.load("finished").predict("molecules.csv").to_csv("predicted.csv", index=False)

    observe = Monitor.observe

    def interrupted(monitor, epoch, entry):
        if epoch == 5:
            raise KeyboardInterrupt
        return observe(monitor, epoch, entry)

    Monitor.observe = interrupted
    with suppress(KeyboardInterrupt):
        decurve.train.fit(SETTINGS, dataset="molecules.csv", out="unfinished")
    shutil.rmtree("unfinished/trace/measured")


def write_inspection():
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "saw", "dog"]
    tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
    sizes = {"n_layer": 2, "n_head": 2, "n_embd": 8, "n_positions": 12, "vocab_size": len(words)}
    model = transformers.GPT2Model(transformers.GPT2Config(**sizes, initializer_range=0.5))
    seen = decurve.inspect(model, "the cat saw the dog", processor=tokenizer, out="inspected")
    seen.report.unlink()  # It holds all of Plotly.


if __name__ == "__main__":
    write_runs()
    write_inspection()
    for lock in Path().glob("*/.lock"):
        lock.unlink()
