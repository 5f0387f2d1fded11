"""The pictures of the docs, and the tables that take more than a sweep's summary.

python experiments/figures.py demo runs/demo
python experiments/figures.py design runs/design
python experiments/figures.py expgnn runs/expgnn-larger
python experiments/figures.py flow runs/flow
python experiments/figures.py steering runs/steering
"""

import sys
from itertools import combinations
from pathlib import Path

import pandas as pd
from matplotlib import pyplot as plt
from scipy import stats

from decurve import report, runs
from decurve.report.style import SERIES

HERE = Path(__file__).parent
IMAGES = HERE.parent / "docs/images"
MODELS = {"gpnn-pe": "GPNN-PE", "grit": "GRIT", "graphormer": "Graphormer", "san": "SAN"}
CURVE_SETS = "ENZYMES", "SYNTHETICnew"
CURVE_MODELS = {"expgnn-mlp": "ExpGNN-MLP", "gin-final": "GIN-final"}
FIELDS = "median_change", "sharpness_change", "popularity_change", "structure_change", "structure"
# The models of Tables 1 and 2, from the best published score to the worst.
PUBLISHED_ORDERS = (
    ("grit", "gpnn-pe", "static", "one-head", "local", "gine-rwse", "gin"),
    ("gpnn-pe", "spd", "1-rrwp", "pair-lappe"),
)


def demo(folder):
    run = report.Run(folder)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.4), layout="constrained")
    report.plot_trend(run, "median", ax=left)
    report.plot_distributions(run, steps=run.steps[::2] + run.steps[-1:], ax=right)
    figure.savefig(IMAGES / "demo.png", dpi=130)


def design(folder):
    """For each order of two models in the paper, our gap in error with Welch's 95% interval."""
    errors, rows = pd.read_csv(folder / "runs.csv").groupby("setting")["test"], []
    for better, worse in (pair for order in PUBLISHED_ORDERS for pair in combinations(order, 2)):
        low, high = errors.get_group(better), errors.get_group(worse)
        interval = stats.ttest_ind(high, low, equal_var=False).confidence_interval()
        rows.append((better, worse, high.mean() - low.mean(), *interval))
    table = pd.DataFrame(rows, columns=["better", "worse", "gap", "gap_low", "gap_high"])
    table.round(4).to_csv(HERE / "results/design-orders.csv", index=False)


def expgnn(folder):
    """Training and test accuracy by epoch, averaged over the folds, as in the paper's Figure 2."""
    figure, row = plt.subplots(1, len(CURVE_SETS), figsize=(10, 3.2), layout="constrained")
    for name, axes in zip(CURVE_SETS, row, strict=True):
        for (model, title), colour in zip(CURVE_MODELS.items(), SERIES, strict=False):
            folds = map(runs.read_metrics, runs.runs_within(folder / f"{name},{model}"))
            mean = (
                pd.concat(pd.DataFrame(fold["history"]) for fold in folds).groupby("epoch").mean()
            )
            axes.plot(100 * mean["train_accuracy"], c=colour, label=f"{title}, training")
            axes.plot(100 * mean["test_accuracy"], "--", c=colour, label=f"{title}, test")
        axes.set(title=name, xlabel="epoch", ylabel="accuracy in per cent")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(IMAGES / "expgnn.png", dpi=110)


def flow(folder):
    """The first seed of each model as a picture, and the finding over all seeds as a table."""
    figure, (above, below) = plt.subplots(
        2, len(MODELS), figsize=(13, 6), layout="constrained", height_ratios=[3, 2]
    )
    for (model, name), ridges, trend in zip(MODELS.items(), above, below, strict=True):
        run = report.Run(folder / model / "seed-0")
        report.plot_distributions(run, limits=(-0.6, 1), ax=ridges)
        ridges.set_title(name, pad=22)
        report.plot_trend(run, "median", ax=trend)
        trend.set_ylim(-0.1, 1)
    for axes in *above[1:], *below[1:]:
        axes.get_legend().remove()
    figure.savefig(IMAGES / "flow.png", dpi=110)
    rows = {name: over_seeds(report.findings(folder / model)) for model, name in MODELS.items()}
    table = pd.DataFrame(rows).T.rename_axis("model")
    table.round(4).to_csv(HERE / "results/flow-findings.csv")


def over_seeds(finding):
    last = finding.median.value
    row = {"first_median": last - finding.median_change.value, "last_median": last}
    for field in FIELDS:
        row |= zip((field, f"{field}_low", f"{field}_high"), getattr(finding, field), strict=True)
    return row


def steering(folder):
    """Where each run's curvature and entropy ended up, on the test molecules that it probed."""
    ends = {
        (run.parent.name, run.name): report.Run(run).flow[["mean", "median", "entropy"]].mean()
        for run in sorted(folder.glob("*/seed-*"))
    }
    table = pd.DataFrame(ends).T.rename_axis(["setting", "run"])
    table.round(4).to_csv(HERE / "results/steering-curvature.csv")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, design, expgnn, flow, steering)}
    jobs[sys.argv[1]](Path(sys.argv[2]))
