"""The pictures of the docs, and their tables of curvature, from finished runs.

python experiments/figures.py demo runs/demo
python experiments/figures.py flow runs/flow
python experiments/figures.py steering runs/steering
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib import pyplot as plt

from decurve import report

HERE = Path(__file__).parent
IMAGES = HERE.parent / "docs/images"
MODELS = {
    "gpnn-pe": "GPNN-PE",
    "grit": "GRIT",
    "graphormer": "Graphormer",
    "san": "SAN",
    "san-dense": "SAN, γ = 1",
}


def demo(folder):
    run = report.Run(folder)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.4), layout="constrained")
    report.plot_trend(run, "mean", ax=left)
    report.plot_distributions(run, steps=run.steps[::2] + run.steps[-1:], ax=right)
    figure.savefig(IMAGES / "demo.png", dpi=130)


def flow(folder):
    runs = {name: report.Run(folder / model / "seed-0") for model, name in MODELS.items()}
    figure, (above, below) = plt.subplots(
        2, len(runs), figsize=(15, 6), layout="constrained", height_ratios=[3, 2]
    )
    rows = []
    for (name, run), ridges, trend in zip(runs.items(), above, below, strict=True):
        report.plot_distributions(run, limits=(-0.6, 1), ax=ridges)
        ridges.set_title(name, pad=22)
        # SAN's mean follows a few pairs far below zero.
        report.plot_trend(run, "median", ax=trend)
        trend.set_ylim(-0.05, 1)
        found, medians = run.finding, run.flow.groupby("step")["median"].mean()
        row = {"model": name, "first_median": medians.iloc[0], "last_median": medians.iloc[-1]}
        row["last_mean"] = found.level.value
        for field in "change", "control_change", "explained":
            names = field, f"{field}_low", f"{field}_high"
            row |= dict(zip(names, getattr(found, field) or [None] * 3, strict=True))
        rows.append(row)
    for axes in *above[1:], *below[1:]:
        axes.get_legend().remove()
    figure.savefig(IMAGES / "flow.png", dpi=110)
    pd.DataFrame(rows).round(4).to_csv(HERE / "results/flow-findings.csv", index=False)


def steering(folder):
    """Where each run's curvature ended up, on the test molecules that it probed."""
    ends = {
        (run.parent.name, run.name): report.Run(run).flow[["mean", "median"]].mean()
        for run in sorted(folder.glob("*/seed-*"))
    }
    table = pd.DataFrame(ends).T.rename_axis(["setting", "run"])
    table.round(4).to_csv(HERE / "results/steering-curvature.csv")


if __name__ == "__main__":
    {"demo": demo, "flow": flow, "steering": steering}[sys.argv[1]](Path(sys.argv[2]))
