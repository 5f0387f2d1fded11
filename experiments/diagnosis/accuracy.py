"""Does `decurve.diagnose` name the known causes of the zoo's models, and no others?

    python experiments/diagnosis/accuracy.py runs/zoo

The folder keeps the trained weights. A second argument, "thresholds", leaves the held-out half be.
"""

import sys
from pathlib import Path

import pandas as pd
import torch
from zoo import FOR_THRESHOLDS, HELD_OUT, TASKS, with_twins

import decurve


def rows(half, cases, cache):
    for case in with_twins(cases):
        model, task, score = case.load(cache)
        if (score >= task.bar) == bool(case.causes):
            sys.exit(f"{case.name} scores {score:.2f} on {case.task}, which belies its label.")
        torch.manual_seed(0)
        seen = decurve.diagnose(model, task.draw("shown"), needs=TASKS[case.task][1])
        found = set(seen.problems["kind"])
        yield {
            "half": half,
            "task": case.task,
            "model": case.name,
            "score": round(score, 2),
            "causes": " + ".join(case.causes),
            "found": " + ".join(seen.problems["kind"]),
            "broken": bool(case.causes),
            "named": bool(case.causes) and found >= set(case.causes),
            "working": not case.causes,
            "false_alarm": bool(found) and not case.causes,
            "extra_cause": not found <= set(case.causes),
        }


if __name__ == "__main__":
    (cache := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    halves = {"thresholds": FOR_THRESHOLDS, "held out": HELD_OUT}
    chosen = sys.argv[2:] or list(halves)
    table = pd.DataFrame([row for half in chosen for row in rows(half, halves[half], cache)])
    if len(chosen) == len(halves):
        table.iloc[:, :6].to_csv(Path(__file__).parents[1] / "results/diagnosis.csv", index=False)
    print(table.loc[table["causes"] != table["found"], :"found"].to_string())
    print(table.groupby("half").sum(numeric_only=True).drop(columns="score"))
