"""LightGBM, on counts of Morgan fingerprints of Peptides-func.

    pip install lightgbm
    python experiments/peptides_fingerprints.py

It learns from the official training part alone, and draws nothing at random.
"""

from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.metrics import average_precision_score

from decurve import data

SETTINGS = {"n_estimators": 500, "class_weight": "balanced", "n_jobs": 1, "verbose": -1}

if __name__ == "__main__":
    dataset = data.load("Peptides-func")
    start, morgan = process_time(), GetMorganGenerator(radius=2, fpSize=2048)
    molecules = map(Chem.MolFromSmiles, dataset.smiles)
    x = np.array(list(map(morgan.GetCountFingerprintAsNumPy, molecules)), np.float32)
    y, (train, val, test) = dataset.y.numpy(), data.split(dataset)
    models = [LGBMClassifier(**SETTINGS).fit(x[train], label) for label in y[train].T]
    chances = np.column_stack([model.predict_proba(x)[:, 1] for model in models])
    row = {
        "val": average_precision_score(y[val], chances[val]),
        "test": average_precision_score(y[test], chances[test]),
        "cpu_seconds": round(process_time() - start),
    }
    table = pd.DataFrame([row]).round(4)
    table.to_csv(Path(__file__).parent / "results/peptides-fingerprints.csv", index=False)
    print(table.to_string())
