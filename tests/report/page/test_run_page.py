"""The page of one run, as a browser shows it. The tests share one open page."""

from io import BytesIO

import numpy as np
import pytest
from matplotlib import image
from scipy import stats

import decurve
from decurve import report, trace
from tests.report.page.reader import opened
from tests.report.runs import HOSTILE, trained
from tests.trace.recording import sharpening

NAMES = (HOSTILE, "=1+1", *"cdefg")
LAYERS = ("<!--<script>", HOSTILE)
WIDE = {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = sharpening(tmp_path_factory.mktemp("runs") / "<b>run", names=NAMES, layers=LAYERS)
    return report.Run(trained(folder, classes=[HOSTILE, "=1+1"]))


@pytest.fixture(scope="module")
def shared_reader(browser, run):
    with opened(browser, report.write_report(run, graph=1), viewport=WIDE) as reader:
        yield reader


@pytest.fixture
def reader(shared_reader):
    shared_reader.page.set_viewport_size(WIDE)
    shared_reader.page.emulate_media(color_scheme="light")
    shared_reader.visit()
    return shared_reader


def recorded(run, step, graph, layer, head):
    with trace.open_step(run.folder, step) as opened_step:
        return opened_step.propagation(graph, LAYERS[layer]).weights[head]


def assert_shows(reader, run, step, graph, layer, head):
    """The selectors, the words and the figures all agree with the trace."""
    page, weights = reader.settled(), recorded(run, step, graph, layer, head)
    kappa = decurve.curvature(weights).to_matrix()
    chosen = [page.input_value(f"#{name}") for name in ("graph", "layer", "head")]
    assert chosen == [str(graph), str(layer), str(head)]
    assert page.get_attribute("#step", "aria-valuetext") == f"epoch {step}"
    about = f"Graph {graph}, layer {LAYERS[layer]}, head {head}, epoch {step}"
    assert page.locator(":is(#scene, #weights, #histogram) .about").all_inner_texts() == [about] * 3
    np.testing.assert_allclose(reader.cells("curvature"), kappa, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(reader.cells("weights"), weights, rtol=1e-3)
    x, y = np.unravel_index(np.nanargmin(kappa), kappa.shape)
    assert page.inner_text("#pairs .chosen a") == f"{NAMES[x]} ({x}) ← {NAMES[y]} ({y})"
    marked = reader.chart("curvature").evaluate("body => [body.data[2].y[0], body.data[2].x[0]]")
    assert marked == [x, y]


def test_the_first_screen_says_what_was_measured_before_the_finding(reader, run):
    words = reader.page.inner_text("header")
    assert words.index("on 3 graphs") < words.index("below 0") < words.index(run.finding.headline)
    assert reader.page.locator("h1").bounding_box()["y"] < 400


def test_back_and_reload_show_what_was_chosen(reader, run):
    page = reader.page
    for name, value in {"graph": "2", "layer": "0", "head": "1"}.items():
        page.select_option(f"#{name}", value)
    page.fill("#step", "1")
    assert_shows(reader, run, 1, 2, 0, 1)
    page.select_option("#layer", "1")
    assert_shows(reader, run, 1, 2, 1, 1)
    page.go_back()
    assert_shows(reader, run, 1, 2, 0, 1)
    page.goto("about:blank")
    page.go_back()
    assert_shows(reader, run, 1, 2, 0, 1)
    page.reload()
    assert_shows(reader, run, 1, 2, 0, 1)


def test_an_address_that_is_out_of_date_shows_the_nearest_view(reader, run):
    reader.visit(run=7, graph="x", layer=0, head=1, step=4, pair="9-9", theme="constructor")
    assert_shows(reader, run, 5, 1, 0, 1)


def test_charts_fit_a_window_that_is_resized_after_the_slider_moved(reader):
    page = reader.page
    reader.chart("weights")
    page.fill("#step", "0")
    fitting = """() => ["weights", "curvature"].every((id) => {
        const [figure, chart] = [`#${id}`, `#${id} .body .main-svg`]
            .map((part) => document.querySelector(part)?.getBoundingClientRect());
        return Math.abs(chart?.width - figure.width) < 1 && chart.height > 250
            && chart.bottom <= figure.bottom;
    }) && document.documentElement.scrollWidth <= innerWidth"""
    for width in (1100, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "() => document.querySelector('#scene .body svg').clientWidth < innerWidth"
        )
        page.locator("#curvature").scroll_into_view_if_needed()
        page.wait_for_function(fitting)
    slider = page.locator("#step").bounding_box()
    assert 0 < slider["y"] < 200
    assert slider["width"] > 100


def test_a_low_pair_of_the_sorted_list_leads_to_its_graph(reader, run):
    page, last = reader.visit(step=0), run.flow.query("step == 5")
    for _ in range(2):
        page.locator("#lowest-pairs th").get_by_text("Graph").click()
        reader.settled()
    assert reader.state["sort"] == "-graph"
    page.locator("#lowest-pairs tbody td").first.click()
    lowest = last.query("graph == 2").nsmallest(1, "min").iloc[0]
    assert_shows(reader, run, 5, 2, LAYERS.index(lowest["layer"]), lowest["head"])
    assert reader.table("lowest-pairs")["curvature"].tolist() == pytest.approx(sorted(last["min"]))


def test_the_keyboard_reaches_a_head_and_opens_the_step_that_its_cell_shows(reader, run):
    page = reader.visit(layer=0, head=0, step=0)
    page.locator("#maps-0 .save button").last.focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert_shows(reader, run, 5, 1, 1, 1)
    assert page.evaluate("document.activeElement.id") == "scene"
    page.focus("#step")
    page.keyboard.press("ArrowLeft")
    assert_shows(reader, run, 1, 1, 1, 1)
    page.locator("#pairs a").nth(2).press("Enter")
    assert reader.settled().locator("#pairs .chosen a:focus").count() == 1
    assert page.inner_text("#pairs .chosen td >> nth=0") == "3"


def test_play_ends_at_the_last_step_and_the_slider_stops_it(reader):
    play = "() => document.getElementById('play')"
    labels = reader.page.evaluate(f"""() => {{
        const [button, slider] = [({play})(), document.getElementById("step")];
        button.click();
        const before = button.textContent;
        Object.assign(slider, {{ value: 1 }}).dispatchEvent(new Event("input"));
        return [before, button.textContent];
    }}""")
    assert labels == ["Pause", "Play"]
    reader.visit(step=0).click("#play")
    reader.page.wait_for_function(f"() => ({play})().textContent === 'Play'")
    assert reader.state["step"] == "5"


def test_a_saved_figure_has_its_title_its_head_and_its_legend(reader):
    reader.visit(graph=0, layer=1, head=1, step=1)
    name, png = reader.saved("scene", "png")
    assert name == "b-run-graph-0-layer-script-b-x-head-1-epoch-1-curvature-of-each-node.png"
    pixels = image.imread(BytesIO(png))
    assert pixels.shape[1] > 2000
    assert len(np.unique(pixels[::8, ::8].reshape(-1, 4), axis=0)) > 50
    about = f"<b>run: graph 0, layer {HOSTILE}, head 1, epoch 1"
    words = {about, "Curvature of each pair", "receiver", "sender", "κ", "1", "=1+1 1"}
    assert words <= set(reader.words_in_svg("curvature"))
    words = {"<b>run", "Median curvature of a head", "shuffled control", "matched control"}
    assert words <= set(reader.words_in_svg("lead-0"))


def test_saved_numbers_are_the_runs_with_their_intervals(reader, run):
    reader.visit(layer=1, head=0)
    last = run.flow.query("step == 5")
    head = last[(last["layer"] == HOSTILE) & (last["head"] == 0)]
    for figure, row, sample in [
        ("lead-0", "series == 'model' and epoch == 5", last.groupby("graph")["median"].mean()),
        ("course", "series == 'matched control' and epoch == 5", head["matched_median"]),
        ("maps-0", f"layer == '{HOSTILE}' and head == 0", head["median"]),
    ]:
        [numbers] = reader.table(figure).query(row).to_numpy()
        expected = sample.mean(), *stats.ttest_1samp(sample, 0).confidence_interval()
        assert list(numbers[-3:]) == pytest.approx(expected, rel=1e-5)
    assert reader.table("histogram")["pairs"].sum() == 42
    assert "share of matched control" in reader.table("distributions-0")


def test_names_stay_text_in_the_page_and_in_what_it_saves(reader):
    assert reader.table("scene")["label"].tolist() == [HOSTILE, "'=1+1", *"cdefg"]
    assert set(reader.table("model-2")["label"]) == {HOSTILE, "'=1+1"}
    assert {HOSTILE, "=1+1"} <= set(reader.words_in_svg("scene"))
    assert {HOSTILE, "=1+1"} <= set(reader.words_in_svg("model-2"))
    assert HOSTILE in reader.chart("depth-0").locator("text").all_text_contents()
    assert reader.page.locator("b").count() == 0


def test_the_page_follows_a_dark_theme_unless_the_reader_says_otherwise(reader):
    page, paper = reader.page, "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => document.documentElement.dataset.theme === 'dark'")
    assert page.evaluate(paper) == "rgb(18, 22, 28)"
    assert reader.chart("lead-0").evaluate("body => body._fullLayout.plot_bgcolor") == "#12161c"
    page.click("#theme")
    assert (page.evaluate(paper), reader.state) == ("rgb(255, 255, 255)", {"theme": "light"})


def test_back_keeps_the_theme(reader):
    page = reader.visit(head=0)
    page.select_option("#head", "1")
    page.click("#theme")
    page.go_back()
    page.wait_for_function("() => document.getElementById('head').value === '0'")
    assert reader.state == {"head": "0", "theme": "dark"}
    assert page.get_attribute("html", "data-theme") == "dark"


def test_a_reload_a_new_tab_and_back_all_return_to_where_the_reader_was(browser, reader, run):
    page = reader.visit(graph=2, step=1)
    page.locator("#maps-0 a").last.click()
    assert 46 < reader.top_of("scene") < 200
    reader.scroll_to("weights", -90)
    page.reload()
    assert reader.top_of("weights") == pytest.approx(90, abs=2)
    page.get_by_role("link", name="Trends").click()
    assert reader.top_of("trends") == pytest.approx(46, abs=2)
    page.go_back()
    page.wait_for_function("() => document.getElementById('trends').offsetTop > scrollY + 200")
    assert reader.top_of("weights") == pytest.approx(90, abs=2)

    address = page.locator("#maps-0 a").first.get_attribute("href")
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with opened(browser, run.folder / "report.html", address, **phone) as tab:
        assert 46 < tab.top_of("scene") < 250
        assert_shows(tab, run, 5, 2, 0, 0)
        assert tab.chart("curvature").evaluate("body => body._fullLayout.dragmode") is False
        tab.page.locator("#pairs a").last.click()
        assert 46 < tab.top_of("scene") < 250


def test_choosing_a_head_brings_its_drawing_into_view(reader):
    reader.scroll_to("scene", -880)
    assert reader.top_of("scene") > 850
    reader.page.select_option("#head", "1")
    assert 46 < reader.top_of("scene") < 200


def test_the_lowest_pairs_are_numbered_in_the_maps(reader, run):
    reader.visit(graph=0, layer=0, head=0)
    pairs = reader.table("pairs")
    for figure in "weights", "curvature":
        marks = reader.chart(figure).evaluate(
            "b => b.layout.annotations.map(a => [a.text, a.y, a.x])"
        )
        assert marks == [
            [str(1 + row.Index), row.receiver, row.sender] for row in pairs.itertuples()
        ]


def test_a_series_is_hidden_by_a_click_on_its_legend(reader):
    chart = reader.chart("lead-0")
    chart.locator(".legendtoggle").nth(1).click()
    hidden = (
        "body => body.data.some((t) => t.name === 'shuffled control' && t.visible === 'legendonly')"
    )
    reader.page.wait_for_function(hidden, arg=chart.element_handle())
