"""The default model for molecules, Chemprop and a random forest, on the splits of scores.toml.

    python experiments/molecules/compare.py runs/molecules --chemprop PATH/TO/chemprop

Each run adds a row to results/molecules.csv, and one that has its row is not repeated. The two
networks are timed as whole commands, on one thread and with no cached features.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
import tomlkit
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors
from sklearn import ensemble, metrics

from decurve import data
from decurve.train.sweeps.grid import expand

SWEEP = Path(__file__).with_name("scores.toml")
RESULTS = Path(__file__).parents[1] / "results/molecules.csv"
KEY = ["data", "split", "split_seed", "model"]


def cpu_seconds(*command):
    """Run a command, and return the processor time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with TemporaryDirectory() as home:
        variables = os.environ | {"OMP_NUM_THREADS": "1", "DECURVE_HOME": home}
        subprocess.run(list(map(str, command)), env=variables, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def score(dataset, graphs, predicted):
    measure = metrics.roc_auc_score if dataset.classes else metrics.root_mean_squared_error
    return measure(dataset.y.numpy().ravel()[graphs], predicted)


def ours(config, dataset, split, folder, options):
    """The test score and the processor time of one run, as for each peer below."""
    settings = folder.with_suffix(".toml")
    settings.write_text(tomlkit.dumps(config.model_dump(mode="json", exclude_unset=True)))
    command = sys.executable, "-m", "decurve", "train", "--config", settings, "--out", folder
    seconds = cpu_seconds(*command)
    assert json.loads((folder / "split.json").read_bytes())["graphs"]["test"] == list(split.test)
    column = f"probability_{dataset.classes[1]}" if dataset.classes else "^predicted_"
    predicted = pd.read_csv(folder / "test_predictions.csv").filter(regex=column)
    return score(dataset, split.test, predicted), seconds


def chemprop(config, dataset, split, folder, options):
    """Chemprop 2 with all of its defaults."""
    table = pd.DataFrame({"smiles": dataset.smiles, "y": dataset.y.ravel(), "part": "train"})
    table.loc[split.val, "part"], table.loc[split.test, "part"] = "val", "test"
    table.to_csv(file := folder.with_suffix(".csv"), index=False)
    seconds = cpu_seconds(
        *(options.chemprop, "train", "--data-path", file, "--output-dir", folder),
        *("--task-type", dataset.task, "--target-columns", "y", "--splits-column", "part"),
        *("--pytorch-seed", config.seed, "--accelerator", "cpu"),
    )
    predicted = pd.read_csv(folder / "model_0/test_predictions.csv")
    assert list(predicted["smiles"]) == list(table["smiles"][split.test])
    return score(dataset, split.test, predicted["y"]), seconds


def forest(config, dataset, split, folder, options):
    """500 trees on all of RDKit's descriptors, with Breiman's share of them at each branching."""
    (x, seconds), y, start = descriptors(dataset.smiles), dataset.y.ravel(), process_time()
    settings = {"n_estimators": 500, "random_state": config.seed}
    if dataset.classes:
        fitted = ensemble.RandomForestClassifier(**settings).fit(x[split.train], y[split.train])
        predicted = fitted.predict_proba(x[split.test])[:, 1]
    else:
        fitted = ensemble.RandomForestRegressor(max_features=1 / 3, **settings)
        predicted = fitted.fit(x[split.train], y[split.train]).predict(x[split.test])
    return score(dataset, split.test, predicted), seconds + process_time() - start


@cache
def descriptors(smiles):
    start = process_time()
    with rdBase.BlockLogs():
        rows = [Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(text)) for text in smiles]
    # Trees see only the order of the values, and some overflow their float32.
    return np.nan_to_num(pd.DataFrame(rows).to_numpy(float)).clip(
        -1e30, 1e30
    ), process_time() - start


MODELS = {"decurve": ours, "chemprop": chemprop, "forest": forest}


def add_missing_runs(options):
    done = pd.read_csv(RESULTS)[KEY].to_numpy().tolist() if RESULTS.exists() else []
    for job in expand(SWEEP, None):
        source = job.config.data
        for model, measure in MODELS.items():
            key = [job.labels["variant"], source.split, source.split_seed, model]
            if key in done or not re.search(options.only, ",".join(map(str, key))):
                continue
            dataset = data.load(source.path, targets=source.targets, split=source.split)
            split = data.split(dataset, source.split_seed, source.split)
            folder = options.out / model / job.setting
            shutil.rmtree(folder, ignore_errors=True)  # A resumed run would be timed in part.
            folder.parent.mkdir(parents=True, exist_ok=True)
            test, seconds = measure(job.config, dataset, split, folder, options)
            row = pd.DataFrame([key], columns=KEY).assign(
                metric="roc_auc" if dataset.classes else "rmse",
                test=round(test, 4),
                cpu_seconds=round(seconds, 1),
            )
            row.to_csv(RESULTS, mode="a", header=not RESULTS.exists(), index=False)
            print("Finished", *key, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--chemprop", default="chemprop", help="Chemprop's command")
    parser.add_argument("--only", default="", help="a pattern of rows, such as ESOL,random")
    add_missing_runs(parser.parse_args())
    runs = pd.read_csv(RESULTS).groupby(["data", "split", "model"])
    print(runs.agg({"test": ["count", "mean", "std"], "cpu_seconds": "mean"}).round(3).to_string())
