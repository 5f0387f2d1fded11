"""How often the intervals of finished runs hold the truth, and what their notes are worth.

    python experiments/molecules/trust.py runs/molecules/decurve

Each run predicts its own test molecules. Those with a measured number are pooled by kind of split,
for each data set and for all.
"""

import sys
from pathlib import Path

import pandas as pd

from decurve import runs, train


def held_out_molecules(folder):
    model, tested = train.load(folder), pd.read_csv(folder / runs.TEST_PREDICTIONS_FILE)
    (target,), found = model.about.targets, model.predict(tested["smiles"])
    truth = tested[f"true_{target}"]
    return pd.DataFrame(
        {
            "split": model.config.data.split or "random",
            "data": model.about.name,
            "covered": truth.between(found[f"low_{target}"], found[f"high_{target}"]),
            "width": found[f"high_{target}"] - found[f"low_{target}"],
            "noted": found["note"] != "",
            "error": (truth - found[f"predicted_{target}"]).abs(),
        }
    )


def summary(rows):
    errors = rows.groupby("noted")["error"].mean()
    means = rows[["covered", "width", "noted"]].mean().to_dict()
    return pd.Series(
        {
            "molecules": len(rows),
            **means,
            "mae_noted": errors.get(True),
            "mae_others": errors[False],
        }
    )


if __name__ == "__main__":
    folders = [run for parent in sys.argv[1:] for run in runs.runs_within(parent)]
    measured = (run for run in folders if runs.read_metrics(run)["task"] == "regression")
    molecules = pd.concat(map(held_out_molecules, measured))
    molecules = pd.concat([molecules, molecules.assign(data="all")])
    table = molecules.groupby(["split", "data"]).apply(summary).round(3)
    table.to_csv(Path(__file__).parents[1] / "results/trust.csv")
    print(table.to_string())
