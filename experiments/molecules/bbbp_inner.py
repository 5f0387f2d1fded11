"""BBBP without its test molecules, and with a validation part that is more like them.

python experiments/molecules/bbbp_inner.py $DATA

The scaffold split tests only on the first third of the file, which is unlike the rest. This table
validates on the rare scaffolds of those rows. Its `test` part is the split's own validation part.
"""

import sys
from pathlib import Path

import pandas as pd
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from decurve import data

RARE = 4

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    dataset = data.load(folder / "moleculenet/BBBP.csv.gz")
    _, val, test = data.split(dataset, 0, "scaffold")
    table = pd.DataFrame({"smiles": dataset.smiles, "y": dataset.y.ravel(), "split": "train"})
    table.loc[val, "split"] = "test"
    table = table.drop(test)
    scaffold = table["smiles"].map(MurckoScaffoldSmiles)
    held = (table.index <= max(test)) & (scaffold.map(scaffold.value_counts()) <= RARE)
    table.loc[held, "split"] = "val"
    table[held | ~scaffold.isin(scaffold[held])].to_csv(folder / "bbbp-inner.csv", index=False)
