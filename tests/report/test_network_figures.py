import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from scipy.spatial.distance import pdist, squareform

import decurve
from decurve.graph import as_graph, read_graph
from decurve.graph.layout import layout
from decurve.report import network_figure
from decurve.report.networks import drawing
from decurve.report.networks.coordinates import coordinates
from decurve.report.plots.community_figure import communities_figure


def drawn(figure):
    return [lines for lines in figure.axes[0].collections if isinstance(lines, LineCollection)][-1]


def hidden_groups(size=12):
    """A complete graph whose three close groups are dealt out among the nodes in turn."""
    generator, group = np.random.default_rng(0), np.arange(3 * size) % 3
    weights = np.where(group[:, None] == group, 1, 0.05) * generator.uniform(
        0.8, 1, (3 * size,) * 2
    )
    return weights + weights.T, group


def with_attributes(count=5, **attributes):
    network = nx.cycle_graph(count)
    for name, values in attributes.items():
        nx.set_node_attributes(network, dict(enumerate(values)), name)
    return as_graph(network)


def test_the_bridge_is_orange_and_on_top_of_blue_cliques():
    barbell = nx.relabel_nodes(nx.barbell_graph(5, 0), {4: r"$\bad$"})
    figure = network_figure(decurve.curvature(barbell), r"$\worse$")
    figure.draw_without_rendering()
    colours = drawn(figure).get_colors()
    assert (colours[:, 0] > colours[:, 2]).tolist() == [False] * 20 + [True]
    assert sum(bar.get_height() for bar in figure.axes[1].patches) == 21


def test_negative_edges_cover_no_more_than_their_share():
    graph = as_graph(nx.gnm_random_graph(200, 2000, seed=0))
    values = np.where(np.arange(2000) < 500, -1.0, 1.0)
    topmost = drawing.drawing(graph, values).edges[-500:]
    assert np.mean(values[topmost] < 0) == pytest.approx(0.25, abs=0.05)


def test_a_heavy_tail_is_counted_beside_the_histogram():
    logits = np.random.default_rng(0).normal(scale=8, size=(6, 10, 10))
    result = decurve.curvature(np.exp(logits))
    left, right, bar = network_figure(result).axes
    hidden = len(result) - int(sum(bar.get_height() for bar in right.patches))
    assert f"\n{hidden} below the axis, down to {result.values.min():.4g}" in right.get_title()
    medians = np.nanmedian(result.to_matrix(), axis=(1, 2))
    np.testing.assert_allclose(left.collections[-1].get_offsets()[:, 1], medians)
    assert bar.get_ylim()[1] <= 1


@pytest.mark.parametrize("network", [nx.barbell_graph(6, 40), nx.caveman_graph(12, 4)])
def test_a_large_graph_is_drawn_in_part_and_says_so(monkeypatch, network):
    monkeypatch.setattr(drawing, "_MOST_EDGES", 30)
    figure = network_figure(decurve.curvature(network))
    count = len(drawn(figure).get_segments())
    assert 20 < count <= 30
    assert figure.axes[0].get_title().startswith(f"{count} of {len(network.edges)} edges")


def test_a_dense_matrix_is_a_heat_map_with_its_groups_together():
    weights, group = hidden_groups()
    result = decurve.curvature(weights)
    ax = network_figure(result).axes[0]
    order = [int(label.get_text()) for label in ax.get_yticklabels()]
    assert np.count_nonzero(np.diff(group[order])) == 2
    shown = ax.images[0].get_array().filled(np.nan)
    np.testing.assert_array_equal(shown, result.to_matrix()[np.ix_(order, order)])


X, Y = [0.0, 1.0, 3.0, 2.0, 0.5], [0.0, 0.2, 1.0, 2.0, 1.5]
PLACES = list(zip(X, Y, strict=True))


@pytest.mark.parametrize(
    "attributes",
    [
        {"X": X, "Y": list(map(str, Y))},
        {"pos": PLACES},
        {"pos": [f"{x},{y}!" for x, y in PLACES]},
        {"graphics": [{"x": x, "y": y} for x, y in PLACES]},
        {"viz": [{"size": 1, "position": {"x": x, "y": y, "z": 0}} for x, y in PLACES]},
    ],
)
def test_nodes_are_drawn_where_the_file_puts_them(attributes):
    result = decurve.curvature(with_attributes(**attributes))
    np.testing.assert_allclose(network_figure(result).axes[0].collections[-1].get_offsets(), PLACES)
    assert network_figure(result, coordinates=False).axes[0].get_title() == "5 edges"


@pytest.mark.parametrize(
    "attributes", [{"x": range(40), "y": [0, 1] * 20}, {"pos": ["noun"] * 40}, {"lat": range(40)}]
)
def test_a_feature_and_a_class_are_no_coordinates(attributes):
    assert coordinates(with_attributes(40, **attributes)) is None


def test_a_map_is_whole_across_the_date_line_and_true_to_scale():
    graph = with_attributes(3, longitude=[178, -178, -176], Latitude=[59, 60, 61])
    np.testing.assert_allclose(coordinates(graph).points, [[0, 59], [2, 60], [3, 61]])


def test_a_node_without_a_place_is_left_out_with_a_word():
    graph = with_attributes(20, x=[np.nan, *range(19)], y=np.arange(20) ** 2)
    caption = drawing.drawing(graph, np.zeros(20)).caption
    assert caption.startswith("18 of 20 edges (those whose ends have a place), placed by")


@pytest.mark.parametrize(
    ("file", "north", "south"),
    [("USAir97.net", "Anchorage Intl", "Miami Intl"), ("openflights_usa.graphml", "ANC", "MIA")],
)
def test_alaska_lies_north_west_of_florida(shared, file, north, south):
    graph = read_graph(shared / "data/networks" / file)
    alaska, florida = coordinates(graph).points[graph.nodes.get_indexer([north, south])]
    assert np.sign(alaska - florida).tolist() == [-1, 1]


def test_communities_have_a_colour_each(tmp_path, cli):
    graph = as_graph(nx.barbell_graph(5, 0))
    community = graph.nodes.to_series() // 5
    left, right = communities_figure(graph, community).axes
    colours = left.collections[-1].get_facecolors()
    assert np.unique(colours, axis=0, return_inverse=True)[1].ravel().tolist() == [0] * 5 + [1] * 5
    assert [bar.get_width() for bar in right.patches] == [5, 5]
    np.save(tmp_path / "dense.npy", hidden_groups()[0])
    assert cli("communities", tmp_path / "dense.npy", "--plot", tmp_path / "a.svg").code == 0
    assert "each community in a frame" in (tmp_path / "a.svg").read_text("utf-8")
    assert "must end in" in cli("communities", tmp_path / "dense.npy", "--plot", "a.txt").err


def test_layout_keeps_distances_and_parts_components():
    grid = nx.grid_2d_graph(25, 25)
    graph = nx.disjoint_union_all([grid, nx.star_graph(4), nx.path_graph(2)])
    points = layout(nx.to_scipy_sparse_array(graph, dtype=float))
    assert np.corrcoef(pdist(points[:625]), pdist(list(grid)))[0, 1] > 0.98
    assert squareform(pdist(points))[:625, 625:].min() > 1
