import gzip

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.datasets import WebKB

from decurve import DecurveError, data, read_graph

NODES = {
    "id": ["b", "007", "a", "7", "alone"],
    "label": ["x", "y", "x", "y", ""],
    "split": ["train", "train", "val", "test", ""],
    "age": [1.5, 2, 3, 4, 5],
    "words": ["0 2", "1", "", "0 1 3", "3"],
    "vector": ["[0.5, 1]", "[1, 0]", "[2, 2]", "[0, 0]", "[1, 1]"],
    "remark": ["p", "q", "r", "s", "t"],
}


@pytest.fixture
def tables(tmp_path):
    def write(edges="a,b\n7,007\nb,7\n", **changes):
        columns = {name: cells for name, cells in (NODES | changes).items() if cells is not None}
        pd.DataFrame(columns).to_csv(tmp_path / "nodes.csv", index=False)
        (tmp_path / "edges.csv").write_text(f"source,target\n{edges}")
        return tmp_path

    return write


def test_tables_of_nodes_and_edges(tables):
    dataset = data.load(tables())
    graph = dataset.graphs[0]
    assert graph.x[[0, 2]].tolist() == [[1.5, 1, 0, 1, 0, 0.5, 1], [3, 0, 0, 0, 0, 2, 2]]
    assert graph.edge_index.T.tolist() == [[0, 2], [0, 3], [1, 3], [2, 0], [3, 0], [3, 1]]
    assert dataset.y.reshape(3, 5).tolist() == [
        [0, 1, -1, -1, -1],
        [-1, -1, 0, -1, -1],
        [-1, -1, -1, 1, -1],
    ]
    assert dataset.nodes.names == tuple(NODES["id"])
    assert data.load(tables(), directed=True).graphs.edge_counts[0] == 3


def test_masks_are_a_split_and_a_copy_of_the_labels_is_no_feature(tables):
    expected = data.load(tables()).fingerprint
    masks = {f"{p}_mask": [cell == p for cell in NODES["split"]] for p in ("train", "val", "test")}
    assert (
        data.load(tables(split=None, label_code=[0, 1, 0, 1, 0], **masks)).fingerprint == expected
    )


def test_new_tables_get_the_same_features_without_labels(tables):
    dataset = data.load(tables())
    words = [*NODES["words"][:3], "0 1", "9"]
    rows = data.featurise(
        tables(label=None, words=words, extra=range(5, 0, -1)), dataset.featuriser
    )
    assert (len(rows.graphs), rows.node_names) == (1, tuple(NODES["id"]))
    assert torch.equal(rows.graphs[0].x[:3], dataset.graphs[0].x[:3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edges": "a,b\nb,c\n"}, "lacks: 'c'"),
        ({"id": ["b", "007", "a", "7", "a"]}, "Line 6: the node 'a' is listed twice"),
        ({"id": ["b", "007", "a", "7", "Total"]}, "Line 6: 'Total' is no node"),
        ({"age": [1.5, 2, "", 4, 5]}, "Line 4: .*age"),
        ({"vector": ["0.5 1"] * 4 + ["0.5 1 2"]}, "Line 6: 'vector' must hold 2 numbers"),
        ({"words": ["1 2"] * 4 + ["3 4 99999999999"]}, "past the limit"),
        ({"label": None}, "Pass --target"),
    ],
)
def test_bad_tables(tables, changes, message):
    with pytest.raises(DecurveError, match=message):
        data.load(tables(**changes))


def test_each_column_of_masks_is_a_fold_and_survives_saving(tmp_path):
    part = (torch.arange(12)[:, None] + torch.arange(4)) % 4
    masks = {"train_mask": part >= 2, "val_mask": part == 1, "test_mask": part == 0}
    y = torch.arange(12) % 3
    data.save(data.load(Data(num_nodes=12, y=y, **masks)), tmp_path / "a.npz")
    dataset = data.load(tmp_path / "a.npz")
    for k, fold in enumerate(data.folds(dataset, 4)):
        expected = torch.cat([y.where(mask[:, k], -1) for mask in masks.values()])
        assert torch.equal(dataset.with_node_split(fold).y, expected)
    dealt = data.folds(dataset, 3)
    assert sorted(np.concatenate([fold.test for fold in dealt])) == list(range(12))
    assert all(sorted(np.concatenate(fold)) == list(range(12)) for fold in dealt)


def test_cora_by_name(shared, monkeypatch):
    monkeypatch.setenv("DATA", str(shared / "data"))
    cora = data.load("Cora")
    assert (cora.graphs[0].x.shape, cora.graphs.edge_counts[0]) == ((2708, 1433), 2 * 5278)
    assert (cora.graphs[0].x.sum(), cora.metric) == (49_216, "accuracy")
    assert [int((graph.y >= 0).sum()) for graph in cora.graphs] == [140, 500, 1000]


def test_texas_is_what_pyg_reads(shared, tmp_path, monkeypatch):
    (raw := tmp_path / "texas/raw").mkdir(parents=True)
    for file in (shared / "data/nodes/texas").iterdir():
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        (raw / file.name.removesuffix(".gz")).write_bytes(content)
    monkeypatch.setattr(WebKB, "download", lambda _: pytest.fail("a raw file is missing"))
    monkeypatch.setenv("DATA", str(shared / "data"))
    ours, theirs = data.load("Texas"), WebKB(tmp_path, "Texas")[0]
    assert all(torch.equal(ours.graphs[0][key], theirs[key]) for key in ("x", "edge_index"))
    assert np.array_equal(ours.nodes.y, theirs.y)
    for k, fold in enumerate(data.folds(ours, 10)):
        assert np.array_equal(fold.test, np.flatnonzero(theirs.test_mask[:, k]))
    assert data.load(data.download("Texas", mirror=str(raw))).fingerprint == ours.fingerprint


def test_row_numbers_that_may_be_the_nodes_are_a_question(tables):
    folder = tables("0,1\n1,2\n2,3\n3,4\n")
    nodes = pd.DataFrame({"paper": [3, 0, 4, 1, 2], "label": list("xyxyx")})
    nodes.to_csv(folder / "nodes.csv")
    with pytest.raises(DecurveError, match="Head one 'node'"):
        data.load(folder)
    nodes.rename(columns={"paper": "node"}).to_csv(folder / "nodes.csv")
    assert data.load(folder).nodes.names == tuple("30412")
    by_file = data.load(read_graph(folder / "edges.csv"), targets=str(folder / "nodes.csv"))
    assert by_file.nodes.y.tolist() == [1, 1, 0, 0, 0]
