import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

from decurve import explain
from decurve.report.plots.transport_figure import plot_transport


def drawn(explanation, **options):
    ax = plot_transport(explanation, Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax


def test_the_figure_states_the_curvature_and_keeps_names_as_text():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), {4: r"$\oops$", 0: (0, 1)})
    ax = drawn(explain(graph, r"$\oops$", 5))
    assert ax.get_title() == r"κ($\oops$, 5) = 1 − 2.2 / 1 = −1.2"
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0.2] * 10)


def test_minor_nodes_are_pooled_and_no_mass_is_lost():
    omega = np.exp(np.random.default_rng(0).normal(size=(30, 30)))
    ax = drawn(explain(omega, 0, 1), most=5)
    assert sum(text.get_text().startswith("24 others") for text in ax.texts) == 2
    assert sum(bar.get_height() for bar in ax.patches) == pytest.approx(2)


def test_the_colour_bar_marks_the_distance_that_is_neutral():
    path = nx.path_graph(4)
    nx.set_edge_attributes(path, {(0, 1): 1, (1, 2): 20, (2, 3): 1}, "weight")
    bar = drawn(explain(path, 1, 2)).figure.axes[1]
    assert list(bar.get_yticks()) == [0, 0.5, 1, 2, 4, 6, 8, 10]
