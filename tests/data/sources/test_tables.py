import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.utils import from_smiles

from decurve import DecurveError, data

SMILES = ["CCO", "c1ccccc1", "CC#N", "C/C=C/C", "C[C@H](N)C(=O)O", "[Na+].[Cl-]"]
LOGS = [-0.31, 2.13, 1234.5, 2.3, -2.85, 0.0]
CLEAN = "smiles,logp\n" + "".join(f"{s},{y}\n" for s, y in zip(SMILES, LOGS, strict=True))


@pytest.fixture
def load(tmp_path):
    def from_text(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return data.load(tmp_path / name, **options)

    return from_text


def table(**columns):
    return pd.DataFrame({"smiles": SMILES, **columns}).to_csv(index=False)


def test_regression(load):
    dataset = load(CLEAN)
    assert (dataset.task, dataset.metric, dataset.targets) == ("regression", "mae", ("logp",))
    assert dataset.y.flatten().tolist() == pytest.approx(LOGS)
    assert dataset.node_names(0) == ("C", "C", "O")
    assert dataset.molecule(2).edge_data["order"].tolist() == [1, 3]
    assert dataset.graphs.sizes.tolist() == [3, 6, 3, 4, 6, 2]
    assert sum(dataset.shape["node_types"] + dataset.shape["edge_types"]) == 187


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN.replace(",", ";").replace(".", ",").replace("],[", "].[")),
        ("a.tsv", CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
        ("a.txt", CLEAN.replace(",", "  ")),
        ("a.csv", "\ufeffAssay of 2024\n\n" + CLEAN.replace("smiles", "Canonical SMILES") + ",\n"),
        ("a.csv", CLEAN.replace("smiles", "structure").replace("1234.5", '"1,234.5"')),
        ("a.csv", CLEAN.partition("\n")[2]),
        ("a.csv", CLEAN.replace("CCO", "OCC").replace("C[C@H](N)C(=O)O", "N[C@@H](C)C(=O)O")),
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        (
            "a.csv",
            pd.DataFrame({"logp": LOGS, "ID": [7, 3, 9, 1, 4, 8], "smiles": SMILES}).to_csv(),
        ),
    ],
    ids=range(9),
)
def test_however_it_is_saved(load, name, content):
    assert load(content, name).fingerprint == load(CLEAN).fingerprint


def test_workbook_zip_and_frame(load, tmp_path):
    frame = pd.DataFrame({"smiles": SMILES, "logp": LOGS})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("inner.csv", CLEAN)
    for source in (tmp_path / "a.xlsx", tmp_path / "a.zip", frame):
        assert data.load(source).fingerprint == load(CLEAN).fingerprint


def test_three_decimals_after_a_comma_among_semicolons(load):
    dataset = load("smiles;a;b\nCCO;1,234;NA\nCC;2,500;7,125\n", targets=["a", "b"])
    np.testing.assert_allclose(dataset.y, [[1.234, np.nan], [2.5, 7.125]])


@pytest.mark.parametrize(
    ("cells", "classes", "y"),
    [
        (["0", "1", "1.0", "0", "1", "0"], ("0", "1"), [0, 1, 1, 0, 1, 0]),
        ([2, 0, 1, 1, 0, 2], ("0", "1", "2"), [2, 0, 1, 1, 0, 2]),
        (["Active", "inactive", "active"] * 2, ("inactive", "Active"), [1, 0, 1] * 2),
        (["high", "none", "low"] * 2, ("high", "low", "none"), [0, 2, 1] * 2),
    ],
)
def test_classes(load, cells, classes, y):
    dataset = load(table(label=cells))
    assert (dataset.task, dataset.classes, dataset.y.tolist()) == ("classification", classes, y)


def test_percentages_are_numbers_unless_they_are_to_be_classes(load):
    text = table(purity=["5%", "50%", "12.5%"] * 2)
    np.testing.assert_allclose(load(text).y.ravel(), [0.05, 0.5, 0.125] * 2)
    assert set(load(text, task="classification").classes) == {"5%", "50%", "12.5%"}


@pytest.mark.parametrize(
    "rival",
    [
        {"Target": [1956, 3717] * 3},
        {"Label": range(6)},
        {"IC50": [">10", ">10", "<0.1", ">10", "2.5", "3"]},
        {"IC50": [f"{n}.5 nM" for n in range(6)]},
    ],
)
def test_ids_and_bounded_measurements_make_the_target_a_question(load, rival):
    text = table(**rival, logp=LOGS)
    with pytest.raises(DecurveError, match=r"Which of .* is to be predicted"):
        load(text)
    np.testing.assert_allclose(load(text, targets="logp").y.ravel(), LOGS, rtol=1e-6)


def test_a_split_in_numbers_is_neither_a_label_nor_passed_over(load):
    with pytest.raises(DecurveError, match="Which of 'is_test', 'toxic'"):
        load(table(is_test=[0, 1] * 3, toxic=[0, 0, 1] * 2))
    with pytest.raises(DecurveError, match="which part is which"):
        load(text := table(split=[0, 1, 2] * 2, logp=LOGS))
    assert load(text, split="random").targets == ("logp",)


def test_several_labels_with_gaps(load):
    dataset = load(table(a=[1, "", 0, "NA", 1, 0], b=["yes", "No", "no", "", "n/a", "yes"]))
    assert (dataset.task, dataset.metric) == ("multilabel", "average_precision")
    np.testing.assert_equal(dataset.y.numpy(), [[1, 1], [np.nan, 0], [0, 0], [1, np.nan], [0, 1]])
    assert "Rows left out for having no label: 1." in dataset.notes


def test_identifiers_are_no_targets_but_names_can_mislead(load):
    assert load(table(**{"NR-AR": [0, 1] * 3, "mol_id": [5, 3, 8, 2, 9, 4]})).targets == ("NR-AR",)
    assert load(table(number=range(6), refractive_index=LOGS)).targets == ("refractive_index",)


def test_targets_and_task_can_be_named(load):
    text = table(a=LOGS, b=[0, 1] * 3)
    assert load(text, targets="B").task == "classification"
    assert load(text, targets=["b", "a"], task="regression").y[1].tolist() == pytest.approx(
        [1, 2.13]
    )


def test_unreadable_molecules_are_reported_by_line(load):
    dataset = load("smiles,y\nCCO,1.5\nC1CC,2.5\n\nC(C)(C)(C)(C)C,3.5\n,4.5\nCC O,5.5\nCN,6.5\n")
    assert dataset.y.flatten().tolist() == [1.5, 6.5]
    assert [note.split()[1] for note in dataset.notes[1:]] == ["3", "5", "6", "7"]
    assert "valence" in dataset.notes[2]


def test_a_split_column_or_a_file_for_each_part(load, tmp_path):
    dataset = load(table(y=LOGS, split=["train", "Train", "train", "valid", "test", "test"]))
    assert [part.tolist() for part in data.split(dataset)] == [[0, 1, 2], [3], [4, 5]]
    frame = pd.DataFrame({"smiles": SMILES, "y": LOGS})
    (tmp_path / "parts").mkdir()
    for name, rows in [("train", frame[:3]), ("valid", frame[3:4]), ("test", frame[4:])]:
        rows.to_csv(tmp_path / f"parts/{name}.csv", index=False)
    assert data.load(tmp_path / "parts").fingerprint == dataset.fingerprint


def test_copies_of_a_molecule_stay_in_one_part():
    smiles = ["C" * n + "O" for n in range(1, 31)] + ["O" + "C" * n for n in range(1, 31)]
    dataset = data.load(pd.DataFrame({"smiles": smiles, "y": np.arange(60) / 7}))
    for parts in [data.split(dataset), *data.folds(dataset, 3)]:
        assert all(np.array_equal(part[part < 30], part[part >= 30] - 30) for part in parts)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"targets": ["lgop"]}, r"Unknown column 'lgop'. Did you mean 'logp'\?"),
        (CLEAN, {"smiles": "smile"}, r"Did you mean 'smiles'\?"),
        (CLEAN, {"task": "regresion"}, r"Did you mean 'regression'\?"),
        (CLEAN, {"task": "multilabel"}, "Line 2: 'logp' is '-0.31', but a label must be 0 or 1"),
        (CLEAN.replace("2.13", ">10"), {}, "Line 3: .*'>10'"),
        (CLEAN.replace("2.13", "1e99"), {}, "Line 3: 'logp' is too large"),
        (table(a=LOGS, b=[0, 1] * 3), {}, "Which of 'a', 'b' is to be predicted"),
        (table(a=LOGS, b=LOGS[::-1]), {}, "Which of 'a', 'b' is to be predicted"),
        (table(Target=["EGFR", "ABL1"] * 3, pIC50=LOGS), {}, "Which of 'pIC50', 'Target'"),
        (table(y=LOGS, Model=["Train", "Test"] * 3), {}, "'Model' may be a split"),
        (CLEAN, {"split": "scafold"}, r"Did you mean 'scaffold'\?"),
        (table(y=[1] * 6), {}, "only the class '1'"),
        (table(y=[""] * 6), {}, "'y' is empty"),
        ("", {"name": "a.smi"}, "no rows"),
        (table(), {}, "no column of targets"),
        (table(y=LOGS, split=["train"] * 5 + ["tset"]), {}, "Line 7: 'split' is 'tset'"),
        (table(y=LOGS, split=["train"] * 6), {}, "some to test"),
        ("name,y\nethanol,1.5\nbenzene,2.5\n", {}, "None of 'name', 'y' plainly gives the SMILES"),
        ("smiles,y\nxx,1.5\n", {}, "No row has a readable SMILES"),
    ],
)
def test_bad_tables(load, text, options, message):
    with pytest.raises(DecurveError, match=message) as error:
        load(text, **options)
    assert "\n" not in str(error.value)


def test_features_agree_with_pygs():
    from rdkit import Chem

    dataset = data.load(pd.DataFrame({"smiles": SMILES, "y": LOGS}))
    for graph, smiles in zip(dataset.graphs, SMILES, strict=True):
        theirs = from_smiles(Chem.CanonSmiles(smiles))
        # PyG counts elements from 0 and has no slot for "other".
        assert torch.equal(graph.x[:, 0] + 1, theirs.x[:, 0])
        assert torch.equal(graph.x[:, [1, 2, 3, 4, 5, 7, 8]], theirs.x[:, [1, 2, 3, 4, 5, 7, 8]])
        assert torch.equal(graph.edge_index, theirs.edge_index)
        assert torch.equal(graph.edge_attr[:, 2], theirs.edge_attr[:, 2])
        orders = torch.tensor([1, 2, 3, 12])[graph.edge_attr[:, 0]]
        assert torch.equal(orders, theirs.edge_attr[:, 0])


def test_new_rows_keep_their_order_and_text(load, tmp_path):
    dataset = load(CLEAN)
    (tmp_path / "new.csv").write_text("id,SMILES\n007,OCC\nNA,C1C\n3,CCS\n4,\n5,CC#N\n")
    rows = data.featurise(tmp_path / "new.csv", json.loads(json.dumps(dataset.featuriser)))
    assert rows.table["id"].tolist() == ["007", "NA", "3", "4", "5"]
    assert rows.kept.tolist() == [0, 2, 4]
    assert rows.notes == (
        "",
        "unreadable SMILES (bad syntax)",
        "unseen element S read as O",
        "no SMILES",
        "",
    )
    for new, old in [(0, 0), (1, 0), (2, 2)]:
        for name in ("x", "edge_index", "edge_attr"):
            assert torch.equal(rows.graphs[new][name], dataset.graphs[old][name])


@pytest.mark.parametrize(
    ("name", "text", "sizes"),
    [
        ("a.smi", "# two\nCCO ethyl alcohol\n\nCC#N\n", [3, 3]),
        ("A.SMI", "CCO ethyl alcohol\n", [3]),
        ("a.csv", "smiles,y\nCCO,\nCC,\nCN,\n", [3, 2, 2]),
        ("a.csv", "id,smiles\n#1,CCO\n#2,CC\n", [3, 2]),
        ("a.tsv", "name\tsmiles\ty\nmethyl cyanide\tCC#N\t\nethane\tCC\t1\n", [3, 2]),
        ("a.txt", "CCO\nCC\n", [3, 2]),
        ("a.csv", "CCO\n", [3]),
        ("a.csv", "smiles\nxx\n", []),
    ],
)
def test_bare_lists(load, tmp_path, name, text, sizes):
    featuriser = load(CLEAN).featuriser
    (tmp_path / name).write_text(text)
    assert data.featurise(tmp_path / name, featuriser).graphs.sizes.tolist() == sizes


def test_penalised_logp_is_zincs_target(shared):
    from decurve.data.features.smiles import molecule
    from decurve.data.sources.demo import penalised_logp

    rows = pd.read_csv(shared / "data/zinc/val.csv")[:200]
    errors = np.abs([penalised_logp(molecule(s)) for s in rows["smiles"]] - rows["y"])
    assert np.mean(errors < 0.01) > 0.9


def test_a_minus_beside_a_plus_is_a_class(load):
    graded = load(table(y=["-", "+", "++", "-", "+", "NA"]))
    assert [graded.classes[k] for k in graded.y] == ["-", "+", "++", "-", "+"]
    panel = load(table(ames=list("+-+-+-"), herg=list("--++?+")))
    assert panel.task == "multilabel"
    np.testing.assert_array_equal(panel.y.T, [[1, 0, 1, 0, 1, 0], [0, 0, 1, 1, np.nan, 1]])


@pytest.mark.parametrize("slip", ["", "tset"])
def test_a_slip_does_not_hide_a_split(load, slip):
    with pytest.raises(DecurveError, match=f"Line 7: 'role' is '{slip}', not train"):
        load(table(y=LOGS, role=["train", "train", "train", "val", "test", slip]), split="given")


def test_a_split_holds_beside_folds(load):
    parts = ["train"] * 4 + ["test"] * 2
    dataset = load(table(y=LOGS, split=parts, fold0=parts[::-1], fold1=np.roll(parts, -2)))
    assert dataset.official_split.test.tolist() == [4, 5]
    assert [fold.test.tolist() for fold in dataset.fixed_folds] == [[0, 1], [2, 3]]
    assert "only with --folds 2" in dataset.notes[-1]


def test_an_unreadable_first_row_is_no_header(load):
    dataset = load("C1CC,0.5\n" + CLEAN.partition("\n")[2])
    assert dataset.y.flatten().tolist() == pytest.approx(LOGS)
    assert dataset.notes[1].startswith("Line 1 is left out")


def test_files_give_the_split_and_are_never_guessed_among(tmp_path):
    rows = pd.DataFrame({"smiles": SMILES, "y": LOGS, "Set": ["train"] * 4 + ["test"] * 2})
    for part, own in rows.groupby("Set"):
        own.to_csv(tmp_path / f"{part}.csv", index=False)
    assert data.load(tmp_path).official_split.test.tolist() == [4, 5]

    (tmp_path / "old").mkdir()
    rows.to_csv(tmp_path / "old/train.csv", index=False)
    with pytest.raises(DecurveError, match="more than one data set"):
        data.load(tmp_path)


def test_one_protein_name_is_no_target(load):
    assert load(table(Target=["EGFR"] * 6, pIC50=LOGS)).targets == ("pIC50",)


def test_a_column_that_may_be_a_split_is_followed_or_ignored_as_asked(load):
    text = table(y=LOGS, Model=["Train", "Train", "Test"] * 2)
    assert load(text, split="given").official_split.test.tolist() == [2, 5]
    assert load(text, split="random").fingerprint == load(CLEAN).fingerprint


@pytest.mark.parametrize(
    ("file", "question", "answer", "graphs", "targets"),
    [
        ("delaney-processed", "Which of", "measured log solubility in mols per litre", 1128, 1),
        ("SAMPL", "Which of 'expt', 'calc'", "expt", 642, 1),
        ("bace", "'Model' may be a split", None, 1513, 1),
        ("Lipophilicity", None, None, 4200, 1),
        ("BBBP", None, None, 2039, 1),
        ("tox21", None, None, 7831, 12),
    ],
)
def test_moleculenets_tables(shared, load, file, question, answer, graphs, targets):
    # Their columns are the point here, and a fifteenth of the molecules reads that much faster.
    frame = pd.read_csv(shared / f"data/moleculenet/{file}.csv.gz", dtype=str)
    text = frame[::15].to_csv(index=False)
    if question:
        with pytest.raises(DecurveError, match=question):
            load(text)
    dataset = load(text, targets=answer, split="random")
    assert (len(dataset.targets), dataset.official_split) == (targets, None)
    assert len(dataset) == pytest.approx(graphs / 15, abs=2)
    assert dataset.metric == {"bace": "roc_auc", "BBBP": "roc_auc"}.get(
        file, "average_precision" if targets > 1 else "mae"
    )


@pytest.mark.parametrize(
    ("name", "text", "smiles"),
    [
        ("a.csv", "name,smiles\na,CCO\n#N/A,CCN\n% rest,CCCl\n# 12,\nb,CC\n", "CCO CCN CCCl  CC"),
        ("a.csv", 'smiles\nCCO\n#N/A\n\nCCN\n""\nCCC\n', "CCO #N/A  CCN  CCC"),
        ("a.csv", "#,smiles\n1,CCO\n2,CCN\n", "CCO CCN"),
        ("a.smi", "# a title\nCCO one\n\n#N/A two\nCCN\n\n", "CCO  #N/A CCN"),
    ],
)
def test_no_row_of_a_new_table_is_dropped(load, tmp_path, name, text, smiles):
    (tmp_path / name).write_text(text)
    rows = data.featurise(tmp_path / name, load(CLEAN).featuriser)
    assert rows.table["smiles"].tolist() == smiles.split(" ")
    assert rows.kept.tolist() == [k for k, s in enumerate(smiles.split(" ")) if s[:1] == "C"]


def test_a_named_encoding_is_used(load, tmp_path):
    content = table(класс=["да", "нет"] * 3).encode("koi8-r")
    assert load(content, encoding="koi8-r").classes == ("да", "нет")
    rows = data.featurise(
        tmp_path / "table.csv", load(CLEAN, "a.csv").featuriser, encoding="koi8-r"
    )
    assert list(rows.table.columns) == ["smiles", "класс"]


def test_a_huge_molecule_never_reaches_rdkit(load):
    rows = data.featurise(["C" * 30_000, "CCO"], load(CLEAN).featuriser)
    assert rows.notes == ("too large: 30,000 atoms, and the limit is 5,000", "")
