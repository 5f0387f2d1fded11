"""The WebKB networks of web pages, with the ten splits of Geom-GCN (Pei et al. 2020)."""

import numpy as np
import torch
from torch_geometric.data import Data

from decurve.data.packed import Array
from decurve.data.sources.benchmarks.pickles import plain_data
from decurve.data.sources.folder_or_zip import File, Folder, open_bytes
from decurve.data.sources.networks.node_splits import MASKS
from decurve.data.sources.pyg import read_pyg
from decurve.data.sources.source import Source
from decurve.tables import open_text

NODES, EDGES = "out1_node_feature_label.txt", "out1_graph_edges.txt"


def read_webkb(folder: Folder) -> Source:
    """A node's line has its number, its features and its class. The links keep their direction."""
    nodes = _numbers(folder.need(f"{NODES}*"), folder.encoding)
    nodes = nodes[nodes[:, 0].argsort()]
    edges = np.unique(_numbers(folder.need(f"{EDGES}*"), folder.encoding), axis=0)
    graph = Data(
        x=torch.tensor(nodes[:, 1:-1]).float(),
        edge_index=torch.tensor(edges.T).long(),
        y=torch.tensor(nodes[:, -1]).long(),
    )
    if splits := [_masks(file) for file in folder.matching("*_split_*.npz")]:
        graph.update(dict(zip(MASKS, np.stack(splits, axis=2), strict=True)))
    graph.name = folder.path.resolve().stem
    return read_pyg(graph, "node-classification")


def _numbers(file: File, encoding: str | None) -> Array:
    with open_text(file, encoding) as lines:
        return np.loadtxt((line.replace(",", " ") for line in lines), skiprows=1, ndmin=2)


def _masks(file: File) -> Array:
    with plain_data(file), open_bytes(file) as stream:
        arrays = np.load(stream)
        return np.stack([arrays[name] for name in MASKS])
