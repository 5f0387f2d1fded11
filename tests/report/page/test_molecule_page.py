"""The page of a run on molecules: what it draws, and how a reader finds one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from decurve import report, trace
from decurve.report.page import run_page
from tests.report.page.reader import data_of, opened
from tests.trace.recording import attention, dense

Chem = pytest.importorskip("rdkit.Chem")
data = pytest.importorskip("decurve.data")
ZincMolecules = pytest.importorskip("decurve.data.features.zinc_atoms").ZincMolecules

SMILES = [
    "O=[N+]([O-])c1ccccc1",
    "c1ccc2[nH]ccc2c1",
    "OC1CCCCC1",
    "C[NH3+]",
    "N#CC1CCCCC1",
    "CC(=O)[O-]",
]
BONDS = {2: "SINGLE", 3: "AROMATIC", 4: "DOUBLE", 6: "TRIPLE"}


def molecules(folder, featuriser=None):
    pd.DataFrame({"smiles": SMILES, "y": np.linspace(0.1, 2, 6)}).to_csv(
        folder / "a.csv", index=False
    )
    dataset = data.load(folder / "a.csv")
    if featuriser is not None:
        graphs = data.featurise(SMILES, featuriser).graphs
        dataset = replace(dataset, graphs=graphs, features=ZincMolecules(**featuriser))
    return [dataset.molecule(graph) for graph in range(len(SMILES))]


def recorded(folder, graphs, steps):
    for step in steps:
        layers = [dense(attention([step, g], m.num_nodes), graph=g) for g, m in enumerate(graphs)]
        trace.write_step(folder, step, layers, graphs, titles=SMILES)
    return folder


@pytest.fixture(scope="module")
def reader(browser, tmp_path_factory):
    """Only the opening molecule has all its steps, and the second run has other steps."""
    folder = tmp_path_factory.mktemp("molecules")
    graphs = molecules(folder)
    runs = [recorded(folder / "a", graphs, range(5)), recorded(folder / "b", graphs, [7, 9])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_page, "BUDGET", 2 * 12_000)
        path = report.write_report(runs, folder / "both.html", graph=0)
    with opened(browser, path) as reader:
        yield reader


@pytest.mark.parametrize("featuriser", [None, {"kind": "zinc", "types": 28}], ids=["ogb", "zinc"])
def test_the_atoms_and_bonds_of_a_drawing_are_the_compound_of_its_smiles(tmp_path, featuriser):
    path = report.write_report(recorded(tmp_path, molecules(tmp_path, featuriser), [0]))
    for smiles, graph in zip(SMILES, data_of(path)["runs"][0]["graphs"], strict=True):
        [scene], drawn = graph["scenes"], Chem.RWMol()
        for label in scene["labels"]:
            drawn.AddAtom(Chem.AtomFromSmiles(label if len(label) == 1 else f"[{label}]"))
        for x, y, doubled_order in scene["edges"]:
            drawn.AddBond(x, y, Chem.BondType.names[BONDS[doubled_order]])
        Chem.SanitizeMol(drawn)
        assert Chem.MolToSmiles(drawn) == Chem.CanonSmiles(smiles)


def test_an_aromatic_ring_is_dashed_on_its_inside_and_charges_are_written(reader):
    page = reader.visit(graph=0)
    assert {"N+", "O−"} <= set(page.locator("#scene text").all_text_contents())
    assert page.get_attribute("#scene .aromatic", "d").count("M") == 6
    scene = reader.module("core/data", "(m) => m.report.runs[0].graphs[0].scenes[0]")
    middle = np.array(scene["places"])[np.equal(scene["labels"], "C")].mean(axis=0)
    dashed = np.array([line[:4] for line in scene["lines"] if line[4]]).reshape(-1, 2, 2)
    assert np.linalg.norm(dashed.mean(axis=1) - middle, axis=1).max() < 0.8
    assert reader.visit(graph=2).get_attribute("#scene .aromatic", "d") == ""


@pytest.mark.parametrize(
    ("words", "found"),
    [("C1CCCCC1", [2, 4]), ("c1ccccc1", [0]), ("3", [3]), ("molecule 5", [5]), ("CCCCCCC", [])],
)
def test_a_smiles_keeps_its_case_and_all_matches_are_listed(reader, words, found):
    page = reader.visit(graph=1)
    page.fill("#find", words)
    page.press("#find", "Enter")
    listed = page.locator("#matches button").all_inner_texts()
    assert listed == [f"{number}: {SMILES[number]}" for number in found]
    assert reader.settled().input_value("#graph") == str(found[0] if found else 1)


def steps_shown(reader):
    about = reader.settled().locator("[id$=weights] .about").all_inner_texts()
    return [int(words.rpartition(" ")[2]) for words in about]


def test_one_slider_never_shows_two_steps(reader):
    assert reader.visit(graph=0).get_attribute("#step", "max") == "4"
    page = reader.visit(graph=0, beside="graph-1", step=3)
    positions = int(page.get_attribute("#step", "max")) + 1
    assert 1 < positions < 5
    for position in range(positions):
        page.fill("#step", str(position))
        assert steps_shown(reader) == [int(page.inner_text("#now").split()[1])] * 2
    page = reader.visit(graph=0, beside="run-1", step=1)
    assert (steps_shown(reader), page.is_visible("#step")) == ([4, 9], False)
