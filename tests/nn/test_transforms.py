import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.utils import from_networkx, is_undirected

from decurve import DecurveError, curvature, rewire
from decurve.nn.transforms import BORF, SDRF, AddCurvature


def barbell():
    """Shuffled edges whose features name their ends."""
    index = from_networkx(nx.barbell_graph(5, 0)).edge_index
    index = index[:, torch.randperm(42, generator=torch.Generator().manual_seed(0))]
    return Data(
        x=torch.eye(10),
        edge_index=index,
        edge_attr=index.T + 1,
        edge_weight=1.0 + index.sum(0),
        edge_names=[f"{x}-{y}" for x, y in index.T.tolist()],
        y=torch.arange(42),
    )


@pytest.mark.parametrize("transform", [SDRF(fill=-1), BORF(fill=-1)])
def test_edge_features_stay_aligned(transform):
    data = barbell()
    rewired = transform(data)
    new, index = rewired.edge_added, rewired.edge_index
    assert new.sum() > 0 and (~new).sum() < 42  # noqa: PT018
    assert is_undirected(index)
    assert torch.equal(rewired.edge_attr, torch.where(new[:, None], -1, index.T + 1))
    assert torch.equal(rewired.edge_weight, torch.where(new, 10.0, 1.0 + index.sum(0)))
    kept = index.T[~new].tolist()
    assert rewired.edge_names == [f"{x}-{y}" for x, y in kept] + [-1] * int(new.sum())
    assert torch.equal(rewired.y, data.y)
    assert torch.equal(data.edge_index, barbell().edge_index)
    assert "edge_added" not in data


def test_the_transform_is_the_function_and_can_be_repeated():
    once = BORF(seed=3)(barbell())
    assert torch.equal(once.edge_index, rewire(barbell(), "borf", seed=3).edge_index)
    twice = SDRF(remove_above=None)(once)
    assert torch.equal(twice.edge_added[: once.num_edges], once.edge_added)
    assert twice.edge_added[once.num_edges :].all()


def test_node_features_are_left_alone_when_there_are_as_many_nodes_as_edges():
    index = from_networkx(nx.path_graph(4)).edge_index
    rewired = SDRF(1)(Data(x=torch.eye(6), edge_index=index, edge_attr=torch.ones(6)))
    assert torch.equal(rewired.x, torch.eye(6))
    assert len(rewired.edge_attr) == rewired.num_edges


def test_curvature_features():
    graph = nx.karate_club_graph()
    graph.add_edges_from([(0, 0), (34, 34)], weight=1)
    graph.nodes[34]["club"] = "none"
    data, kappa = AddCurvature()(from_networkx(graph)), curvature(graph).to_matrix()
    x, y = data.edge_index
    np.testing.assert_allclose(data.edge_curvature[:, 0], np.nan_to_num(kappa[x, y]), atol=1e-6)
    summaries = np.nanmin, np.nanmax, np.nanmean, np.nanstd, np.nanmedian
    expected = np.column_stack([summary(kappa[:34], axis=1) for summary in summaries])
    np.testing.assert_allclose(data.node_curvature, [*expected, [0] * 5], atol=1e-6)


def test_curvature_features_follow_the_direction_of_an_arc():
    index = torch.tensor([[0, 1, 2, 1, 2], [1, 2, 0, 0, 3]])
    data = Data(edge_index=index, num_nodes=4)
    expected = np.nan_to_num(curvature(data).to_matrix()[tuple(index)])
    np.testing.assert_allclose(AddCurvature()(data).edge_curvature[:, 0], expected, atol=1e-6)


def test_concatenation():
    data = barbell()
    with pytest.raises(DecurveError, match="edge_attr holds categories"):
        AddCurvature(concatenate=True)(data)
    del data.edge_attr
    joined, apart = AddCurvature(concatenate=True)(data), AddCurvature()(data)
    assert torch.equal(joined.x, torch.cat([data.x, apart.node_curvature], dim=1))
    assert torch.equal(joined.edge_attr, apart.edge_curvature)


@pytest.mark.parametrize("transform", [SDRF(), BORF(), AddCurvature()])
def test_a_single_atom_batches_with_other_graphs(transform):
    graphs = [from_networkx(graph) for graph in (nx.empty_graph(1), nx.barbell_graph(3, 0))]
    assert Batch.from_data_list(list(map(transform, graphs))).num_nodes == 7


def test_refusals():
    with pytest.raises(DecurveError, match="several graphs"):
        SDRF()(Batch.from_data_list([barbell(), barbell()]))
    with pytest.raises(DecurveError, match="symmetrize"):
        AddCurvature()(Data(edge_index=torch.tensor([[0], [1]]), num_nodes=2))
    for transform in SDRF(), AddCurvature():
        with pytest.raises(DecurveError, match="takes PyG Data"):
            transform(nx.path_graph(3))
    with pytest.raises(DecurveError, match="Did you mean 'forman'"):
        AddCurvature("foreman")


def test_repr_names_every_setting():
    assert repr(BORF(add=7)) == "BORF(iterations=3, add=7, remove=2, seed=0, fill=0)"
    assert repr(AddCurvature(idleness=0.5)) != repr(AddCurvature())
