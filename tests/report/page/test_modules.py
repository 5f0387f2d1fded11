"""The page's smaller modules, each against the Python that it must agree with."""

import csv
from io import StringIO

import numpy as np
import pytest

from decurve import report
from decurve.graph.palette import curvature_norm, tick_label
from decurve.report.page.packing import pack, quantised
from decurve.report.page.themes import THEMES
from decurve.report.style import CURVATURE_MAP
from decurve.tables import escape_formula
from tests.report.page.reader import opened
from tests.report.runs import HOSTILE, trained


@pytest.fixture(scope="module")
def reader(browser, tmp_path_factory):
    folder = trained(tmp_path_factory.mktemp("untraced"), classes=["0", "1"])
    with opened(browser, report.write_report(folder)) as reader:
        yield reader


def test_a_run_without_a_trace_shows_its_training(reader):
    assert reader.page.inner_text("h1") == "Test accuracy 0.250."
    assert reader.page.locator("h3").all_inner_texts() == ["Loss", "Accuracy", "Embeddings"]


@pytest.mark.parametrize(("bits", "error"), [(8, 0.025), (16, 1e-4)])
def test_quantised_rows_come_back_despite_a_heavy_tail(reader, bits, error):
    tailed = [-3000, np.nan, *np.linspace(-2, 1, 200)]
    rows = np.array([tailed, np.full(202, 0.25), np.full(202, np.nan)])
    codes, scales = quantised(rows, 1, bits)
    read = """async (m, text) => {
        const { codes, scales } = await m.unpack(text);
        return [0, 1, 2].map((place) => m.decoded(codes, scales, place));
    }"""
    found = reader.module(
        "core/packed", read, pack(odd=np.ones(1, "u1"), codes=codes, scales=scales)
    )
    np.testing.assert_allclose(found, rows, rtol=error, atol=error)


def test_cells_are_guarded_as_python_guards_them(reader):
    cells = [
        "=1+1",
        "+",
        "-1.5e3",
        "-x",
        " @a",
        "\tb",
        "'=c",
        "'d",
        'e,"f"\n',
        "g;=1",
        "κ",
        HOSTILE,
    ]
    rows = [{"=name": cell, "value": -0.5} for cell in cells] + [{"=name": "last", "other": None}]
    header, *lines = csv.reader(StringIO(reader.module("figure/csv", "(m, r) => m.csv(r)", rows)))
    assert header == ["'=name", "value", "other"]
    assert lines == [[escape_formula(cell), "-0.5", ""] for cell in cells] + [["last", "", ""]]


@pytest.mark.parametrize("low", [-1, -27, -3e18])
def test_colours_are_those_of_the_static_figures_with_zero_in_the_middle(reader, low):
    values = [3 * low, low, low / 3, low / 50, -0.2, 0, 0.3, 1, 2]
    paint = "(m, [ramp, low, values]) => values.map(m.diverging(ramp, [low, 1]))"
    found = reader.module("core/colour", paint, [THEMES["light"]["curvature"], low, values])
    expected = 255 * CURVATURE_MAP(curvature_norm(low, 1)(values))[:, :3]
    np.testing.assert_allclose(found, expected, atol=4)


def test_large_numbers_are_powers_of_ten_as_in_the_static_figures(reader):
    values, texts = [-1e10, -2.7e6, -100, 0.25], ["−10¹⁰", "−2.7×10⁶", "−100", "0.25"]
    assert reader.module("core/numbers", "(m, v) => v.map((x) => m.brief(x))", values) == texts
    assert list(map(tick_label, values)) == texts


def test_no_line_joins_steps_of_different_rules(reader):
    found = reader.module("explorer/course", "(m, rules) => m.stretches(rules)", list("aabaa"))
    assert found == [[0, 1], [2], [3, 4]]


def test_long_words_are_broken_to_fit_a_saved_figure(reader):
    text = "a molecule " + "C(=O)" * 30
    wrap = "(m, text) => m.wrapped(text, 120, 12).map((line) => [line, m.widthOf(line)])"
    lines, widths = zip(*reader.module("core/text", wrap, text), strict=True)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert 100 < max(widths) <= 120


def test_a_file_name_keeps_any_alphabet_and_nothing_of_a_path(reader):
    name = reader.module("figure/save", "(m, words) => m.fileName(words)", "../Größe: κ <2>.")
    assert name == "größe-κ-2"
