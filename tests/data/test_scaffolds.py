import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError, data

RINGS = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CC1", "C1CCC1", "C1CCOC1", "C1CCNC1", "c1ccsc1"]
COUNTS = [8, 4, 3, 1, 1, 1, 1, 1]
SMILES = ["C" * (k + 1) + ring for ring, n in zip(RINGS, COUNTS, strict=True) for k in range(n)]
RING = np.repeat(range(len(RINGS)), COUNTS)
DATASET = data.load(pd.DataFrame({"smiles": SMILES, "y": np.arange(20) / 7}))


def test_common_scaffolds_train_and_rare_ones_test_in_moleculenets_order():
    train, val, test = data.split(DATASET, method="scaffold")
    assert (train.tolist(), val.tolist(), test.tolist()) == ([*range(15), 19], [17, 18], [15, 16])


def test_no_scaffold_is_in_two_parts():
    folds = data.folds(DATASET, 3, method="scaffold")
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(20))
    seeded = [data.split(DATASET, seed, "scaffold") for seed in (1, 2, 3)]
    assert len({tuple(parts.test) for parts in seeded}) > 1
    for parts in folds + seeded:
        assert sum(len(set(RING[part])) for part in parts) == len(RINGS)


def test_a_saved_data_set_can_still_be_split_by_scaffold(tmp_path):
    data.save(DATASET, tmp_path / "a.npz")
    assert data.split(data.load(tmp_path / "a.npz"), method="scaffold").test.tolist() == [15, 16]


def test_data_without_scaffolds_are_refused():
    chains = data.load(pd.DataFrame({"smiles": ["C" * n for n in range(1, 21)], "y": RING / 3}))
    with pytest.raises(DecurveError, match="too few distinct scaffolds"):
        data.split(chains, method="scaffold")
    with pytest.raises(DecurveError, match="needs SMILES"):
        data.split(data.load(data.pattern_like(3, nodes=12)), method="scaffold")


def test_a_table_that_is_mostly_one_scaffold_is_still_split():
    rings = ["C1CC1", "C1CCC1", "C1CCCC1", "C1CCCCC1", "c1ccccc1", "c1ccncc1"]
    smiles = ["C" * length + end for length in range(1, 21) for end in "CON"] + rings
    table = data.load(pd.DataFrame({"smiles": smiles, "y": np.linspace(0, 1, 66) ** 2}))
    train, val, test = data.split(table, method="scaffold")
    assert (train.tolist(), len(val), len(test)) == (list(range(60)), 3, 3)
