"""Does `decurve.diagnose` name the known causes of the zoo's models, and no others?

    python experiments/diagnosis/accuracy.py runs/zoo

The folder keeps the trained weights. It scores the held-out models, or with a second argument,
"thresholds", those on which the rules were set.
"""

import sys
from pathlib import Path

import pandas as pd
import torch
from zoo import FOR_THRESHOLDS, HELD_OUT, TASKS, with_twins

import decurve


def rows(cases, cache):
    for case in with_twins(cases):
        model, task, score = case.load(cache)
        if (score >= task.bar) == bool(case.causes):
            sys.exit(f"{case.name} scores {score:.2f} on {case.task}, which belies its label.")
        torch.manual_seed(0)
        seen = decurve.diagnose(model, task.draw("shown"), needs=TASKS[case.task][1])
        found = set(seen.problems["kind"])
        yield {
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
    is_held_out = sys.argv[2:] != ["thresholds"]
    table = pd.DataFrame(rows(HELD_OUT if is_held_out else FOR_THRESHOLDS, cache))
    if is_held_out:
        path = Path(__file__).parents[1] / "results/diagnosis.csv"
        table.loc[:, :"found"].to_csv(path, index=False)
    print(table.loc[table["causes"] != table["found"], :"found"].to_string())
    print(table.loc[:, "broken":].sum().to_string())
