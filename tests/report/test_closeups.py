"""Figures of one head take a layer or a result, and notebooks show pictures."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import decurve
from decurve import DecurveError, report, trace
from tests.trace.recording import attention, causal, dense


def drawn(plot, source, **choice):
    return plot(source, ax=Figure().add_subplot(), **choice)


def shown(ax):
    return np.ma.filled(ax.images[-1].get_array(), np.nan)


def test_a_layer_its_result_and_its_run_draw_the_same_head(tmp_path):
    layer = causal(0, heads=3)
    result = decurve.curvature(layer, "ollivier")
    trace.write_step(tmp_path, 0, [layer])
    for source in layer, result, tmp_path:
        found = shown(drawn(report.plot_curvature_map, source, head=2))
        np.testing.assert_allclose(found, result.to_matrix()[2], rtol=1e-5)
        weights = shown(drawn(report.plot_weights, source, head=2))
        np.testing.assert_allclose(np.tril(weights, -1), np.tril(layer.weights[2], -1))
        assert "head 2" in drawn(report.plot_graph, source, head=2).get_title()
    with pytest.raises(DecurveError, match="Unknown head 3"):
        drawn(report.plot_histogram, result, head=3)


def test_a_head_can_be_taken_from_a_layer():
    layer = causal(0, heads=4)
    assert (layer[-1].weights == layer.weights[3:]).all()
    assert (layer[[2, 0]].values == layer.values[[2, 0]]).all()
    assert [p.heads for p in layer] == [1] * 4


def test_a_run_is_drawn_without_its_sinks_unless_they_are_asked_for(tmp_path):
    trace.write_step(tmp_path, 0, [causal(0, 16, 8, sink=4)])
    assert np.isnan(shown(drawn(report.plot_curvature_map, tmp_path))[0]).all()
    assert not np.isnan(
        shown(drawn(report.plot_curvature_map, tmp_path, sinkless=False))[0, 1:]
    ).any()


def test_figures_of_a_run_leave_out_its_sinks_and_say_so(tmp_path):
    trace.write_step(tmp_path, 0, [causal(0, 16, 8, sink=4)])
    run = report.Run(tmp_path)
    for sinkless, column in {True: "sinkless_median", False: "median"}.items():
        ax = drawn(report.plot_heads, run, statistic="median", sinkless=sinkless)
        np.testing.assert_allclose(shown(ax)[0], run.flow[column])
        assert ("without sinks" in ax.get_title()) == sinkless


def test_a_map_names_its_head_and_its_axes_and_its_colours_end_at_one():
    ax = drawn(report.plot_curvature_map, dense(attention(0, 12, sharpness=6)), head=1)
    assert (ax.get_title(), ax.get_ylabel(), ax.images[0].norm.vmax) == ("a, head 1", "receiver", 1)


def test_a_result_is_drawn_as_its_text():
    layer = replace(causal(0, 5), names=("a", "Ċ", "a", "C#2", "Ġb"))
    ax = drawn(report.plot_graph, decurve.curvature(layer, "ollivier"))
    assert [text.get_text() for text in ax.texts[:5]] == ["a", "↵", "a", "C#2", "b"]


def test_patches_are_laid_over_their_image(tmp_path):
    names = ("[CLS]", *(f"r{r}c{c}" for r in range(2) for c in range(3)))
    layer = dense(attention(0, heads=1), names=names)
    trace.write_step(tmp_path, 0, [layer], images={0: np.zeros((8, 12, 3), np.uint8)})
    [kappa] = decurve.curvature(layer).to_matrix()
    means = np.nanmean(np.hstack([kappa, kappa.T]), axis=1)
    ax = drawn(report.plot_graph, tmp_path)
    assert len(ax.images) == 2
    np.testing.assert_allclose(shown(ax), means[1:].reshape(2, 3), rtol=1e-5)


def test_a_notebook_shows_pictures_and_keeps_names_as_text():
    layer = replace(causal(0, 3), layer="<b>", names=("$", "$x^$", "Ġa"))
    for shown_in_notebook in layer, decurve.curvature(layer, "ollivier"):
        page = shown_in_notebook._repr_html_()
        assert "<img" in page
        assert "<b>" not in page


def test_weights_leave_out_the_sinks_wherever_their_curvature_does(tmp_path):
    layer = causal(0, 16, 8, sink=4)
    trace.write_step(tmp_path, 0, [layer])
    rest = layer.weights[:, 1:, 1:] / layer.weights[:, 1:, 1:].sum(axis=2, keepdims=True)
    ax = drawn(report.plot_weights, tmp_path, head=2)
    np.testing.assert_allclose(shown(ax)[1:, 1:], rest[2])
    assert np.isnan(shown(ax)[:, 0]).all()
    assert ax.get_title().endswith("without sinks")
    ax = drawn(report.plot_weights, tmp_path, head=2, sinkless=False)
    np.testing.assert_allclose(shown(ax), layer.weights[2])
    assert ax.get_title().endswith("with sinks")
    pairs = report.Inspection(tmp_path).lowest_pairs()
    assert pairs["sinkless"].all()
    expected = rest[pairs["head"], pairs["receiver"] - 1, pairs["sender"] - 1]
    np.testing.assert_allclose(pairs["weight"], expected)
