"""The page of language and vision models, side by side, as a browser shows it."""

from dataclasses import replace

import numpy as np
import pytest

import decurve
from decurve import report, trace
from tests.report.page.reader import data_of, opened, words_of
from tests.report.runs import HOSTILE
from tests.trace.recording import attention, causal, dense

TOKENS = ("First", *(f" word{place}" for place in range(1, 15)), HOSTILE)
PATCHES = ("[CLS]", *(f"r{row}c{column}" for row in range(2) for column in range(3)))
LONG = replace(causal(0, 310, 1, sharpness=6), names=tuple(f" w{place}" for place in range(310)))
# Head 0 sends all patches to [CLS], and little leads back. The other heads are ordinary.
TAILED = dense(attention(0, heads=6), names=PATCHES)
TAILED.weights[0, 0, 1:] *= 1e-12
TITLES = ["a prompt", "N[C@@H](C)C(=O)O", "=1+1"]


def text(graph):
    """Head 3 only parks its attention on the first token. So does head 0, but for one token."""
    idling = np.zeros((4, 16, 16))
    idling[[0, 3], :, 0], idling[0, 13, 2] = 6, 11
    return replace(causal(graph, 16, 4, graph=graph, sink=2.5, more=idling), names=TOKENS)


@pytest.fixture(scope="module")
def reader(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    trace.write_step(folder / "text", 0, map(text, range(3)), titles=TITLES)
    pixels = np.zeros((20, 30, 3), np.uint8)
    trace.write_step(folder / "image", 0, [dense(attention(0), names=PATCHES)], images={0: pixels})
    trace.write_step(folder / "long", 0, [LONG])
    trace.measure(folder / "long", sample=32)
    trace.write_step(folder / "tailed", 0, [TAILED], images={0: pixels})
    runs = [folder / name for name in ("text", "image", "long", "tailed")]
    with opened(browser, report.write_report(runs, folder / "all.html")) as reader:
        yield reader


def test_a_text_shows_its_sink_apart_and_the_other_tokens_without_it(reader):
    page = reader.visit(graph=0, head=1)
    at_work = np.count_nonzero(text(0).weights[1, 1:, 0] < 0.8)
    assert page.inner_text("#traits") == f"Ollivier’s curvature · at work at {at_work} tokens"
    assert page.locator("#scene .token text").all_text_contents() == [t.strip() for t in TOKENS]
    assert page.locator("#scene .arc").count() == 5
    weights = text(0).weights[1]
    sink = ["First (0)", f"{weights[1:, 0].mean():.0%}"]
    assert page.locator("#work .listing").last.locator("td").all_inner_texts() == sink
    kappa = decurve.curvature(text(0), "ollivier", exclude=["First"]).to_matrix()[1]
    shown = reader.cells("curvature")
    np.testing.assert_allclose(shown, kappa, atol=1e-4)
    strongest = 1 + np.tril(weights, -1)[2:, 1:].argmax(axis=1)
    tokens = reader.table("scene")
    np.testing.assert_allclose(tokens["curvature"][2:], kappa[range(2, 16), strongest], atol=1e-4)
    assert tokens["sink"].tolist() == [True] + [False] * 15


def test_an_idle_head_is_marked_and_never_among_the_lowest(reader):
    assert "idle" in reader.visit(head=3).inner_text("#traits")
    assert reader.table("maps-0")["idle"].tolist() == [False, False, False, True]
    assert set(reader.table("lowest-pairs")["head"]) == {0, 1, 2}


def test_a_head_that_works_at_one_token_is_not_idle_and_shows_that_token(reader):
    assert text(0).weights[0, 1:, 0].mean() > 0.9
    page = reader.visit(graph=0, head=0)
    assert page.inner_text("#traits").endswith("at work at 1 token")
    assert page.locator("#scene .token:has(.at-work) text").all_text_contents() == ["word13"]
    page.locator("#work a").first.click()
    assert reader.settled().inner_text("#scene h3") == "What “word13” (13) takes from each token"
    assert "from word2 (2)" in page.inner_text("#scene .caption")
    assert "Choose the same token again" in page.inner_text("#scene .caption")


def test_choosing_a_token_colours_the_text_by_what_it_takes(reader):
    page, row = reader.visit(graph=0, head=1), text(0).weights[1, 9]
    page.locator("#scene .token").nth(9).click()
    taken = reader.table("scene")["weight"]
    np.testing.assert_allclose(taken[1:], row[1:] / row[1:].sum(), rtol=1e-3)
    fills = page.locator("#scene .token rect").evaluate_all(
        "rects => rects.slice(1).map((rect) => rect.getAttribute('fill').match(/\\d+/) - 0)"
    )
    assert np.argmin(fills) == row[1:].argmax()
    page.locator("#scene .token").nth(9).click()
    assert reader.settled().inner_text("#scene h3") == "Curvature of each token"


def test_a_long_text_holds_the_strongest_senders_of_each_token(reader):
    reader.visit(run=2, node=300)
    taken, row = reader.table("scene")["weight"].dropna(), LONG.weights[0, 300]
    assert set(taken.index) == set(np.argsort(row)[-5:])
    np.testing.assert_allclose(taken, row[taken.index], rtol=0.05, atol=1e-4)


@pytest.mark.parametrize("view", ["without the sinks", "with the sinks"])
def test_one_switch_rules_the_weights_the_curvature_and_what_is_saved(reader, view):
    reader.visit(graph=0, head=1).set_checked(".toolbar .sinks-switch", view == "without the sinks")
    weights, exclude = text(0).weights[1].copy(), ["First"] * (view == "without the sinks")
    if exclude:
        weights[0] = weights[:, 0] = np.nan
        weights[1:] /= np.nansum(weights[1:], axis=1, keepdims=True)
    results = [
        decurve.curvature(text(n), "ollivier", exclude=exclude).to_matrix() for n in range(3)
    ]
    for figure, expected in {"weights": weights, "curvature": results[0][1]}.items():
        shown = reader.cells(figure)
        np.testing.assert_allclose(shown, expected, rtol=2e-3, atol=1e-4)
    medians = np.nanmedian(results, axis=(2, 3)).mean(axis=0)
    np.testing.assert_allclose(reader.table("maps-0")["median"], medians, atol=1e-5)
    lowest = reader.table("lowest-pairs")
    assert lowest["curvature"].min() == pytest.approx(np.nanmin(np.array(results)[:, :3]), rel=1e-5)
    assert {*lowest["view"], *reader.table("weights")["view"]} == {view}
    assert f"text: text 0, layer a, head 1, {view}" in reader.words_in_svg("weights")
    assert reader.saved("scene", "svg")[0].endswith(f"{view.replace(' ', '-')}.svg")


def test_a_head_far_below_the_others_gets_colours_that_differ_and_a_reason(reader):
    page = reader.visit(run=3, head=0)
    assert reader.table("scene")["curvature"].median() < -1e9
    ticks = reader.bar("scene")
    assert (ticks["0"], ticks["1"]) == (0.5, 1)
    assert all(len(tick) < 12 for tick in ticks)
    reds = page.locator("#scene .patch").evaluate_all(
        "cells => cells.map((cell) => cell.getAttribute('fill').match(/\\d+/) - 0)"
    )
    assert np.ptp(reds) > 20
    cells = reader.chart("curvature").evaluate("body => [body.data[0].customdata, body.data[0].z]")
    kappa, places = np.array(cells, dtype=float)
    assert np.array_equal(places > 0.5, kappa > 0)
    assert "tiny weights" in page.inner_text("#scene .caption")
    axis = reader.chart("trends-0").locator(".ytick").all_text_contents()
    assert any("10¹" in tick or "10⁸" in tick for tick in axis)
    assert not any("0000" in tick for tick in axis)


def test_the_first_screen_shows_the_text_and_explains_each_word_where_it_first_occurs(tmp_path):
    layers = [replace(text(0), layer=f"h.{depth}.attn") for depth in range(2)]
    trace.write_step(tmp_path, 0, layers)
    words = words_of(report.write_report(tmp_path), "header")
    assert words.index("First word1 word2") < words.index("Median curvature")
    assert not {"node", "nodes", "graph"} & set(words.split())
    explained = {"sink": "called a sink", "idle": "idle: there", "control": "controls split"}
    explained |= {name: f"{name} (" for name in ("sharpness", "popularity", "structure")}
    for word, explanation in explained.items():
        assert words.index(word) == words.index(explanation) + explanation.index(word)


def test_a_graph_is_found_by_its_name_and_set_beside_another(reader):
    page = reader.visit(head=2)
    page.fill("#find", "C(=O)O")
    page.press("#find", "Enter")
    page.select_option("#beside", "graph-2")
    about = reader.settled().locator("[id$=weights] .about").all_inner_texts()
    assert about == [f"text: text {graph}, layer a, head 2, without the sinks" for graph in (1, 2)]
    assert set(reader.table("lowest-pairs")["name"]) == {*TITLES[:2], "'=1+1"}


def test_an_image_has_an_overlay_with_a_cell_for_each_patch(reader):
    page = reader.visit(run=1)
    boxes = [patch.bounding_box() for patch in page.locator("#scene .patch").all()]
    picture = page.locator("#scene image").last.bounding_box()
    assert len(boxes) == 6
    assert boxes[5]["x"] - picture["x"] == pytest.approx(2 / 3 * picture["width"], abs=1)
    assert boxes[5]["y"] - picture["y"] == pytest.approx(picture["height"] / 2, abs=1)
    assert page.locator("#scene .token text").all_text_contents() == ["[CLS]"]
    assert b"data:image/jpeg" in reader.saved("scene", "svg")[1]


def test_the_page_says_which_layers_have_which_kind_and_where_it_sampled(reader):
    page = reader.visit(run=2)
    assert page.inner_text("#traits").endswith("sampled")
    assert page.inner_text("#histogram .caption").startswith("A random sample of 32 pairs")
    kinds = page.locator("#method dt").all_inner_texts()[:2]
    assert kinds == [
        "Ollivier’s curvature, in all layers of text and all layers of long",
        "CURC, in all layers of image and all layers of tailed",
    ]
    assert "not like for like" in page.inner_text("header")


def test_runs_with_the_same_options_but_other_kinds_are_not_like_for_like(tmp_path):
    trace.write_step(tmp_path / "causal", 0, [text(0)])
    trace.write_step(tmp_path / "full", 0, [dense(attention(0))])
    assert "different kinds of curvature" in report.write_report(tmp_path).read_text("utf-8")


@pytest.mark.parametrize("in_one_run", [True, False])
def test_two_prompts_or_two_models_are_compared_head_by_head(tmp_path, in_one_run):
    if in_one_run:
        trace.write_step(tmp_path, 0, [text(0), text(1)])
    else:
        for number in range(2):
            trace.write_step(tmp_path / str(number), 0, [replace(text(number), graph=0)])
    [[difference]] = data_of(report.write_report(tmp_path))["figures"]["pairing-0"]["data"]["cells"]
    first, second = (decurve.curvature(text(n), "ollivier", exclude=["First"]) for n in range(2))
    medians = [np.nanmedian(result.to_matrix(), axis=(1, 2)) for result in (first, second)]
    np.testing.assert_allclose(difference, medians[1] - medians[0], atol=1e-6)
