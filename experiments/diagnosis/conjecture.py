"""Does curvature predict over-squashing and over-smoothing, beyond what cheaper measures do?

    python experiments/diagnosis/conjecture.py

Edges: the outcome is the influence between the neighbourhoods of an edge's ends, over that within
them, in three layers. Layers: the outcome is how much an attention layer shrinks 1 − collapse, on a
logarithmic scale. The conjecture has both rise with curvature. Each figure is a rank correlation,
alone and then given the cheaper measures. Its 95% interval is from resampling graphs, or edges
where there is one graph.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd
import torch
from networks import Network, trained
from tasks import cora, edges_of, molecules, one_network
from torch_geometric.data import Batch, Data
from torch_geometric.utils import to_networkx

import decurve

OF_AN_EDGE = ["jaccard", "betweenness", "lower_degree", "higher_degree"]
OF_A_LAYER = [*OF_AN_EDGE, "entropy", "spectral_gap", "collapse"]
RESAMPLES, PIECES = 200, 48


def plain(data):
    return to_networkx(data, to_undirected=True, remove_self_loops=True)


def ball(network, centre, size):
    return list(nx.bfs_tree(network, centre))[:size]


def small_network(data, y):
    """Classifying its nodes from 32 principal components, which keeps the Jacobian small."""
    torch.manual_seed(0)
    left, sizes, _ = torch.linalg.svd(data.x - data.x.mean(0), full_matrices=False)
    x, train = left[:, :32] * sizes[:32], torch.rand(len(y)) < 0.6
    return one_network(x, edges_of(plain(data)), y, train, bar=0)


def edge_tasks():
    club = nx.karate_club_graph()
    side = torch.tensor([int(club.nodes[node]["club"] == "Officer") for node in club])
    yield "karate club", small_network(Data(torch.eye(34), edges_of(club)), side)
    for name in "Wisconsin", "Cora":
        dataset = decurve.data.load(name)
        whole = dataset.graphs[0]
        data = Data(whole.x, whole.edge_index, y=torch.as_tensor(dataset.nodes.y))
        data = data.subgraph(torch.tensor(sorted(ball(plain(data), 0, 250))))
        yield name, small_network(data, data.y)
    yield "molecules", molecules()


def models(task, convs, **design):
    for conv in convs:
        torch.manual_seed(0)
        yield conv, "untrained", Network(task, conv, **design)
        yield conv, "trained", trained(task, conv=conv, **design)[0]


def edge_measures(network):
    rows, between = [], {}
    for nodes in nx.connected_components(network):
        between |= nx.edge_betweenness_centrality(network.subgraph(nodes))
    for x, y, jaccard in nx.jaccard_coefficient(network, network.edges):
        degrees = sorted([network.degree[x], network.degree[y]])
        rows.append([x, y, jaccard, between.get((x, y), between.get((y, x))), *degrees])
    return pd.DataFrame(rows, columns=["x", "y", *OF_AN_EDGE])


def kept(matrix, network, edges):
    """For each edge, the mean entry between its ends' neighbourhoods over that within them."""

    def of_edge(x, y):
        a, b = ([end, *set(network[end]) - {other}] for end, other in ((x, y), (y, x)))
        across = matrix[np.ix_(a, b)].mean() + matrix[np.ix_(b, a)].mean()
        return across / (matrix[np.ix_(a, a)].mean() + matrix[np.ix_(b, b)].mean())

    return [of_edge(x, y) for x, y in zip(edges["x"], edges["y"], strict=True)]


def correlation(table, given):
    """Spearman's correlation of curvature and outcome, once the ranks of `given` are fitted out."""
    ranks = table[["curvature", "outcome", *given]].rank().to_numpy()
    known = np.column_stack([np.ones(len(ranks)), ranks[:, 2:]])
    left = ranks[:, :2] - known @ np.linalg.lstsq(known, ranks[:, :2])[0]
    return np.corrcoef(left.T)[0, 1]


def estimates(table, given):
    table, rng = table.dropna(subset=["curvature", "outcome", *given]), np.random.default_rng(0)
    units = list(table.groupby("unit").indices.values())
    draws = (rng.integers(len(units), size=len(units)) for _ in range(RESAMPLES))
    again = [correlation(table.iloc[np.concatenate([units[k] for k in d])], given) for d in draws]
    low, high = np.quantile(again, [0.025, 0.975])
    found = {"alone": correlation(table, []), "partial": correlation(table, given)}
    return {"rows": len(table), **found, "low": low, "high": high}


def edge_rows():
    for name, task in edge_tasks():
        batch = task.draw("shown")
        network = plain(batch)
        table = edge_measures(network)
        table["unit"] = table.index if batch.batch is None else batch.batch[table["x"].tolist()]
        pairs = list(zip(table["x"], table["y"], strict=True))
        table["curvature"] = decurve.curvature(network, pairs=pairs).values
        step = nx.to_numpy_array(network) + np.eye(len(network))
        table["walk"] = kept(np.linalg.matrix_power(step / step.sum(1)[:, None], 3), network, table)
        for conv, state, model in models(task, ["gcn", "gat", "gin"], layers=3):
            arcs = decurve.diagnose(model, batch, sample=None).influence
            influence = np.zeros_like(step)
            influence[arcs.source, arcs.target] = arcs.weight
            table["outcome"] = kept(influence, network, table)
            found = estimates(table, OF_AN_EDGE)
            found["given_walk"] = correlation(table.dropna(), [*OF_AN_EDGE, "walk"])
            yield {"of": "edges", "data": name, "model": conv, "state": state, **found}


def layer_batches():
    whole = cora().draw("shown")
    network = plain(whole)
    largest = sorted(max(nx.connected_components(network), key=len))
    centres = np.random.default_rng(0).choice(largest, PIECES, replace=False).tolist()
    pieces = [whole.subgraph(torch.tensor(sorted(ball(network, c, 30)))) for c in centres]
    yield "pieces of Cora", cora(), Batch.from_data_list(pieces)
    yield "molecules", molecules(), molecules().draw("test")


def layer_rows():
    for name, task, batch in layer_batches():
        edges = edge_measures(plain(batch))
        of_graphs = edges.groupby(batch.batch[edges["x"].tolist()].numpy())[OF_AN_EDGE].mean()
        for conv, state, model in models(task, ["gat", "transformer"], layers=5, residual=True):
            with TemporaryDirectory() as folder:
                probe = decurve.Probe(model, batch, folder)
                probe.record(0)
                flow = probe.measure()
            columns = ["median", "entropy", "spectral_gap", "collapse"]
            table = flow.groupby(["graph", "layer"], as_index=False)[columns].mean()
            table = table.join(of_graphs, on="graph")
            spread = np.log((1 - table["collapse"]).where(table["collapse"] < 1 - 1e-9))
            table["outcome"] = spread - spread.groupby(table["graph"]).shift(-1)
            table = table.rename(columns={"graph": "unit", "median": "curvature"})
            found = estimates(table, OF_A_LAYER)
            yield {"of": "layers", "data": name, "model": conv, "state": state, **found}


if __name__ == "__main__":
    result = pd.DataFrame([*edge_rows(), *layer_rows()]).round(3)
    result.to_csv(Path(__file__).parents[1] / "results/conjecture.csv", index=False)
    print(result.to_string())
