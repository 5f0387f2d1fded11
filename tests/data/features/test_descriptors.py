import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import Descriptors as Rdkit
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from decurve import DecurveError, data
from decurve.data.features.descriptors import Descriptors

KNOWN = [
    *("CC(=O)Oc1ccccc1C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "c1cc[nH]c1", "C[C@H](N)C(=O)O"),
    *("O=[N+]([O-])c1ccc(Cl)cc1", "C/C=C/C#N", "CS(=O)(=O)[O-].[Na+]", "C1C2CC3CC1CC(C2)C3", "C"),
]


def table(smiles):
    return data.load(pd.DataFrame({"smiles": smiles, "y": np.arange(len(smiles)) / 3}))


def fitted(dataset, count):
    return Descriptors.fit(dataset.graphs, np.arange(count), descriptors=True, fingerprint=True)


def test_a_graph_gets_what_rdkit_gives_its_smiles_on_the_scale_of_the_training_molecules():
    dataset, molecules = table(KNOWN), list(map(Chem.MolFromSmiles, KNOWN))
    described = fitted(dataset, 6)
    values = pd.DataFrame(map(Rdkit.CalcMolDescriptors, molecules))[described.names]
    varied = values[:6].round(9).nunique() > 1
    scores = np.arcsinh((values - values[:6].mean()) / values[:6].std(ddof=0)).loc[:, varied]
    ours, counts = np.hsplit(described.of(dataset.graphs), [len(described.names)])
    assert ours[:, varied] == pytest.approx(scores.fillna(0).to_numpy(), abs=1e-5)
    assert values.loc[6:, ~varied].any(axis=None)
    assert not ours[:, ~varied].any()
    morgan = GetMorganGenerator(radius=2, fpSize=1024).GetCountFingerprintAsNumPy
    assert np.expm1(counts) == pytest.approx(np.stack(list(map(morgan, molecules))), abs=1e-4)


def test_rdkit_still_gives_the_values_that_stored_runs_have_learnt():
    names = ["MolWt", "TPSA", "MolLogP", "NumHDonors", "NumAromaticRings"]
    stored = Descriptors(names=names, bits=0, means=[0] * 5, deviations=[1] * 5)
    values = np.sinh(stored.of(table(KNOWN).graphs)[0])
    assert values == pytest.approx([180.16, 63.6, 1.31, 1, 1], abs=0.01)  # aspirin
    with pytest.raises(DecurveError, match="descriptor Gone, which this RDKit does not have"):
        stored.model_copy(update={"names": ["Gone"]}).of(table(KNOWN).graphs)


@pytest.mark.parametrize("trained_on_them", [False, True])
def test_odd_molecules_get_modest_finite_numbers(trained_on_them):
    odd = ["[U+6]", "*C", "[H][H]", "[CH3]", "N->[Pt](Cl)Cl", "C[Se]C", "[Og]", "C" * 900, "C$C"]
    dataset = table(KNOWN + odd * trained_on_them)
    rows = fitted(dataset, len(dataset)).of(data.featurise(odd, dataset.featuriser).graphs)
    assert len(rows) == len(odd)
    assert abs(rows).max() < 15
