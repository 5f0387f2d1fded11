import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import decurve
from decurve import DecurveError, report, trace
from decurve.graph.palette import curvature_norm
from decurve.report.analysis.molecule_layout import place_nodes
from decurve.report.analysis.naming import short_names
from decurve.report.analysis.summaries import distributions
from decurve.report.plots import closeups, run_figures
from decurve.report.style import CURVATURE_MAP, robust_limits
from tests.report.runs import trained
from tests.trace.recording import attention, dense, sharpening

NOT_A_FORMULA = r"$\nonsense{$"
FIGURES = [name for name in [*vars(run_figures), *vars(closeups)] if name.startswith("plot_")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = sharpening(tmp_path_factory.mktemp("run"), names=(NOT_A_FORMULA, *"abcdef"))
    return report.Run(trained(folder, classes=["_hidden", "NA", NOT_A_FORMULA]))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def recorded(run, step, graph, layer):
    with trace.open_step(run.folder, step) as opened:
        return opened.propagation(graph, layer).weights


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_draws_on_the_given_axes_alone(run, ax, name):
    figure, open_before = ax.figure, pyplot.get_fignums()
    assert getattr(report, name)(run, ax=ax) in (ax, figure)
    figure.draw_without_rendering()
    assert figure.axes[0].has_data()
    assert pyplot.get_fignums() == open_before


def test_the_trend_of_the_minimum_has_its_band_over_graphs(run, ax):
    report.plot_trend(run, "min", ax=ax)
    weights = [[recorded(run, 5, graph, layer) for layer in run.layers] for graph in range(3)]
    lowest = np.nanmin(decurve.curvature(np.array(weights)).to_matrix(), axis=(1, 2, 3, 4))
    assert ax.lines[0].get_xydata()[-1] == pytest.approx([5, lowest.mean()])
    outline = ax.collections[0].get_paths()[0].vertices
    band = np.unique(outline[outline[:, 0] == 5, 1])
    assert band == pytest.approx(stats.ttest_1samp(lowest, 0).confidence_interval())
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "model",
        "shuffled control",
        "matched control",
    ]


def test_the_maps_show_the_head_asked_for(run):
    weights = recorded(run, 1, 2, "net.1")[1]
    choice = {"graph": 2, "layer": "net.1", "head": 1}
    drawn = report.plot_weights(run, 1, ax=Figure().add_subplot(), **choice).images[0]
    np.testing.assert_array_equal(drawn.get_array(), weights)
    drawn = report.plot_curvature_map(run, 1, ax=Figure().add_subplot(), **choice).images[0]
    expected = decurve.curvature(weights).to_matrix()
    np.testing.assert_allclose(drawn.get_array().filled(np.nan), expected, rtol=1e-6)
    assert drawn.norm(0) == 0.5


def test_the_layer_by_head_map_of_the_change(run, ax):
    means = run.flow.query("layer == 'net.1' and head == 0").groupby("step")["mean"].mean()
    cells = report.plot_heads(run, "change", ax=ax).images[0].get_array()
    assert cells[1, 0] == pytest.approx(means[5] - means[0])


def test_training_curves_skip_epochs_without_a_value(run, ax):
    training, test = report.plot_training(run, "accuracy", ax=ax).lines
    assert training.get_xydata() == pytest.approx(np.array([[1, 0.1], [3, 0.3], [5, 0.5]]))
    assert test.get_ydata().tolist() == [0.25] * 3


def test_a_heavy_tail_is_counted_and_does_not_stretch_the_axis(tmp_path):
    groups = np.kron(np.eye(2), np.ones((10, 10))) + 1e-9
    groups[0, 10] = 1e-3
    weights = np.concatenate([attention(0, n=20, heads=4, sharpness=12), [groups]])
    trace.write_step(tmp_path, 0, [dense(weights)])
    kappa = decurve.curvature(weights).values
    [distribution] = distributions([report.Run(tmp_path)])
    [ridge], low = distribution.ridges, distribution.edges[0]
    assert kappa.min() < -500 < -20 < low
    assert ridge.below == pytest.approx(np.mean(kappa < low), abs=1e-3)
    assert ridge.below + ridge.shares[0].sum() + ridge.above == pytest.approx(1)


def test_one_extreme_step_does_not_flatten_a_trend(tmp_path, ax):
    trace.write_step(tmp_path, 0, [dense(attention(0, n=20))])
    trace.write_step(tmp_path, 1, [dense(attention(0, n=20, heads=4, sharpness=12))])
    report.plot_trend(tmp_path, "min", ax=ax).figure.draw_without_rendering()
    assert ax.get_yscale() == "asinh"
    assert {"−100", "−10", "−1", "0"} <= {label.get_text() for label in ax.get_yticklabels()}


def test_limits_and_colours():
    assert robust_limits([0.2, 0.4, np.nan, 0.9]) == (0.2, 0.9)
    assert robust_limits([0.5, 0.5]) == (0.45, 0.55)
    assert robust_limits([-3000, *np.linspace(0, 1, 30)])[0] > -10
    lightness = CURVATURE_MAP(curvature_norm(-1, 1)(np.linspace(-1, 1, 21)))[:, :3].sum(axis=1)
    assert (np.diff(lightness[:11]) > 0).all()
    assert (np.diff(lightness[10:]) < 0).all()


def test_a_molecule_is_drawn_with_even_bonds_and_no_overlap():
    naphthalene = nx.convert_node_labels_to_integers(nx.hexagonal_lattice_graph(1, 2))
    nx.add_path(naphthalene, [0, 10, 11, 12])
    edges = np.array([(x, y, 1) for x, y in naphthalene.edges])
    places = place_nodes(13, edges)
    apart = np.linalg.norm(places[:, None] - places, axis=-1)
    np.testing.assert_allclose(apart[edges[:, 0], edges[:, 1]], 1, atol=0.2)
    assert apart[np.triu_indices(13, 1)].min() > 0.8


@pytest.mark.parametrize("edges", [[], [(0, 1)], [(0, 1), (1, 2), (3, 4)]])
def test_loose_nodes_and_fragments_are_drawn_apart(edges):
    places = place_nodes(6, np.array(edges, dtype=int).reshape(-1, 2))
    assert np.linalg.norm(places[:, None] - places, axis=-1)[np.triu_indices(6, 1)].min() > 0.5


@pytest.mark.parametrize(
    ("layers", "short"),
    [
        (["bert.layer.0.attention", "bert.layer.10.attention"], ["0", "10"]),
        (["conv", "conv#2"], ["conv", "conv#2"]),
        (["a.b", "a.b.b"], ["b", "b.b"]),
        ([""], ["model"]),
    ],
)
def test_layer_names_are_shortened_but_stay_apart(layers, short):
    assert short_names(layers) == short


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("plot_trend", {"statistic": "entropi"}, "'entropy'"),
        ("plot_distributions", {"steps": [2]}, "Unknown step 2"),
        ("plot_weights", {"layer": "net.7"}, "Unknown layer"),
        ("plot_graph", {"graph": 9}, "Unknown graph 9"),
        ("plot_training", {"metric": "mae"}, "'accuracy'"),
    ],
)
def test_unknown_names_are_refused(run, ax, name, options, cause):
    with pytest.raises(DecurveError, match=cause):
        getattr(report, name)(run, ax=ax, **options)


def test_a_run_displays_in_a_notebook(run):
    shown = report.Run(run.folder, name="<b>x")._repr_html_()
    assert run.finding.headline in shown
    assert "data:image/png" in shown
    assert "<b>" not in shown
