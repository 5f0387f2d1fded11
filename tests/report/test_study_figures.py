import networkx as nx
import numpy as np
import pandas as pd

import decurve
from decurve import report, studies


def test_a_comparison_shows_its_effects_and_marks_what_is_significant():
    weights = np.random.default_rng(0).uniform(1, 2, (16, 5, 5))
    weights[8:, 0, 1] += 6
    graphs = studies.cohort(weights + weights.mT, ["$a$", "b", "c", "d", "e" * 99])
    found = studies.compare(decurve.curvature(graphs), ["$x"] * 8 + ["y$"] * 8, permutations=99)
    figure = report.comparison_figure(found)
    figure.draw_without_rendering()
    subjects, _, edges, *_ = figure.axes
    drawn = np.concatenate([dots.get_offsets()[:, 1] for dots in subjects.collections[::2]])
    np.testing.assert_allclose(drawn, found.members["mean"])
    assert edges.images[0].get_array()[1, 0] == edges.images[0].get_array().min() < -2
    assert (
        len(edges.collections[0].get_offsets()) == 2 * (found.edges.p_corrected <= 0.05).sum() > 0
    )


def test_systems_order_and_name_the_matrix_of_edges():
    weights = np.random.default_rng(0).uniform(1, 2, (12, 26, 26))
    result = decurve.curvature(weights + weights.mT)
    found = studies.compare(result, list("ab" * 6), systems=list("xy" * 13), permutations=9)
    matrix = report.comparison_figure(found).axes[2]
    assert [name.get_text() for name in matrix.get_yticklabels()] == ["x", "y"]
    edge = found.edges.query("source == 0 and target == 1").effect_size.item()
    assert matrix.images[0].get_array()[0, 13] == edge


def test_a_range_of_densities_is_drawn_as_curves():
    weights = np.random.default_rng(0).uniform(1, 2, (12, 7, 7))
    sweep = studies.select_edges(weights + weights.mT, density=[0.4, 0.6], connected=True)
    found = studies.compare(sweep, list("ab" * 6), permutations=9)
    first, second = report.comparison_figure(found).axes[2].lines
    means = [studies.by_graph(decurve.curvature(sweep[d]))["mean"] for d in sweep]
    np.testing.assert_allclose(first.get_ydata(), [each[::2].mean() for each in means])
    np.testing.assert_allclose(second.get_ydata(), [each[1::2].mean() for each in means])


def test_a_series_shows_the_share_of_undefined_edges():
    cycle = [(0, 1), (1, 2), (2, 0)]
    months = pd.date_range("2024-01", periods=3, freq="MS")
    graphs = [nx.DiGraph(cycle), nx.DiGraph([*cycle, (2, 3)]), nx.DiGraph(cycle[:2])]
    figure = report.series_figure(decurve.curvature(dict(zip(months, graphs, strict=True))))
    figure.draw_without_rendering()
    shares = {line.get_label(): list(line.get_ydata()) for line in figure.axes[1].lines}
    assert shares["undefined"] == [0, 0.25, 1]


def test_the_most_surprising_edge_is_listed_first():
    figure = report.surprise_figure(studies.surprise(nx.barbell_graph(6, 0), nulls=19))
    assert figure.axes[1].get_yticklabels()[0].get_text() == "5 – 6"


def test_long_names_do_not_squeeze_the_panels():
    stack = np.random.default_rng(0).uniform(1, 2, (8, 6, 6))
    graphs = studies.cohort(stack, [f"{n}_rostralanteriorcingulate_part" for n in range(6)])
    for figure in (
        report.comparison_figure(studies.compare(decurve.curvature(graphs), list("aaaabbbb"))),
        report.surprise_figure(studies.surprise(graphs[0], "weights", nulls=19)),
    ):
        figure.draw_without_rendering()
        assert min(ax.bbox.width for ax in figure.axes[:3]) > 1.3 * figure.dpi
