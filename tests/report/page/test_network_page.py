"""The page of a network."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

import decurve
from decurve import DecurveError, report
from tests.report.page.reader import data_of, opened
from tests.report.runs import HOSTILE


@pytest.fixture(scope="module")
def result():
    barbell = nx.relabel_nodes(nx.barbell_graph(5, 0), {4: HOSTILE, 5: "=1+1"})
    barbell.nodes[9]["name"] = "Ninth Street"
    return decurve.curvature(barbell)


@pytest.fixture(scope="module")
def shared_reader(browser, result, tmp_path_factory):
    path = report.write_network_report(result, tmp_path_factory.mktemp("page") / "a.html", "<b>net")
    with opened(browser, path) as reader:
        yield reader


@pytest.fixture
def reader(shared_reader):
    shared_reader.visit()
    return shared_reader


def rings(reader):
    """The middles, in the window, of the rings around the chosen nodes, once the map is drawn."""
    middles = """(body) => new Promise((resolve) => setTimeout(resolve, 50)).then(() =>
        [...body.querySelectorAll(".point")]
            .filter((point) => point.style.fill === "none")
            .map((ring) => ring.getBoundingClientRect())
            .map(({ x, y, width, height }) => [x + width / 2, y + height / 2]))"""
    return np.array(reader.chart("map").evaluate(middles))


def test_the_bridge_leads_the_page_with_its_plan(reader):
    page = reader.page
    assert page.inner_text("h1") == "5% of the edges have negative curvature."
    assert page.inner_text("#plan h3") == f"Transport plan of {HOSTILE} – =1+1"
    assert "κ = 1 − 2.2 / 1 = −1.2" in page.inner_text("#plan .caption")
    assert page.locator("#lowest-edges td.number").first.inner_text() == "−1.200"
    plan = reader.table("plan")
    assert [plan["mass"].sum(), plan["mass"] @ plan["distance"]] == pytest.approx([1, 2.2])
    page.locator("#lowest-edges a").nth(1).click()
    assert "= −1.2" not in page.inner_text("#plan .caption")
    page.go_back()
    page.wait_for_selector("#plan .caption:has-text('= −1.2')")


def test_a_node_is_found_by_any_part_of_its_name_and_named_on_hover(reader):
    page = reader.page
    page.fill("#find", "ninth")
    page.press("#find", "Enter")
    assert (reader.state["node"], page.inner_text("#nodes h3")) == (
        "9",
        "The edges of 9, Ninth Street",
    )
    assert page.locator("#nodes tbody tr").count() == 4
    reader.visit(node=HOSTILE, at="map")
    [place] = rings(reader)
    reader.visit(at="map")
    page.mouse.move(*place)
    assert page.locator("#map .hovertext tspan").first.text_content() == HOSTILE
    page.mouse.click(*place)
    assert reader.state == {"node": HOSTILE}


def test_an_exact_name_wins_in_any_case_or_accent_and_all_matches_are_listed(reader):
    items = [["SFO", "San Francisco"], ["ANC", "Anchorage"], ["anc2", "Nancy"], ["X", "Besançon"]]
    items += [["Y", "Tromsø"], ["Z", "Tromso Road"]]
    search = """(m, [items, words]) => m
        .matches(items.map((names) => ({ names, text: names.join(", ") })), words)
        .map(({ names }) => names[0])"""
    assert reader.module("core/search", search, [items, "anc"]) == ["ANC", "anc2", "SFO", "X"]
    assert reader.module("core/search", search, [items, "TROMSO"]) == ["Y", "Z"]
    reader.page.fill("#find", "1")
    assert reader.page.locator("#matches button").all_inner_texts() == ["1", "=1+1"]
    reader.page.fill("#find", "")


def test_the_map_zooms_and_moves_by_keys_and_by_dragging(reader):
    page, apart = reader.page, np.linalg.norm(np.diff(rings(reader), axis=0))
    page.locator("#map").press("+")
    assert reader.state["view"].endswith("_2")
    before, view = rings(reader), reader.state["view"]
    assert np.linalg.norm(np.diff(before, axis=0)) == pytest.approx(2 * apart, abs=1)
    page.mouse.move(*before[0])
    page.mouse.down()
    page.mouse.move(*before[0] + np.array([40, 0]), steps=3)
    page.mouse.up()
    page.wait_for_function("(view) => !location.hash.includes(view)", arg=view)
    assert rings(reader)[0] - before[0] == pytest.approx([40, 0], abs=1)
    page.click("#zoom-reset")
    assert reader.state == {}


def test_a_chosen_edge_brings_its_plan_into_view_and_a_reload_stays_there(reader):
    page, wide = reader.page, reader.page.viewport_size
    page.set_viewport_size({"width": 390, "height": 500})
    page.wait_for_function("() => document.querySelector('#plan svg').clientWidth < 390")
    page.locator("#lowest-edges a").nth(1).click()
    title = reader.settled().inner_text("#plan h3")
    assert reader.top_of("plan") == pytest.approx(62, abs=2)
    page.reload()
    assert reader.top_of("plan") == pytest.approx(62, abs=2)
    assert page.inner_text("#plan h3") == title
    page.set_viewport_size(wide)


def test_names_stay_text_in_the_page_and_in_what_it_saves(reader, result):
    table = reader.table("map").sort_values("curvature")
    assert table.iloc[0].tolist() == [HOSTILE, "'=1+1", -1.2]
    assert table["curvature"].tolist() == pytest.approx(sorted(result.values))
    assert {"<b>net", HOSTILE, "=1+1", "κ"} <= set(reader.words_in_svg("map"))
    assert reader.page.locator("b").count() == 0


def test_a_dense_network_is_a_matrix(browser, tmp_path):
    result = decurve.curvature(np.random.default_rng(0).uniform(0.1, 1, (26, 26)), "bottleneck")
    path = report.write_network_report(result, tmp_path / "dense.html")
    order = list(map(int, data_of(path)["names"]))
    with opened(browser, path) as reader:
        shown = reader.cells("map")
        np.testing.assert_allclose(shown, result.to_matrix()[np.ix_(order, order)], atol=1e-6)


@pytest.mark.parametrize(("kind", "has_plans"), [("lly", True), ("forman", False)])
def test_only_a_kind_that_moves_mass_has_plans(tmp_path, kind, has_plans):
    result = decurve.curvature(nx.barbell_graph(3, 0), kind=kind)
    (shown,) = data_of(report.write_network_report(result, tmp_path / "a.html"))["kinds"]
    assert [edge["curvature"] for edge in shown["lowest"]] == sorted(result.values)
    assert (shown["transport"] is not None) == has_plans


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("curc", "neighbours lie farther apart"),
        ("forman", "falls with the degrees"),
        ("balanced_forman", "triangles and 4-cycles"),
        ("lower_bound", "below 0 proves nothing"),
        ("cycle_bound", "below 0 proves nothing"),
        ("resistance", "random spanning tree"),
    ],
)
def test_each_kind_says_what_its_own_sign_means(tmp_path, kind, words):
    result = decurve.curvature(nx.barbell_graph(4, 0), kind=kind)
    page = report.write_network_report(result, tmp_path / "a.html").read_text(encoding="utf-8")
    header = page.split('<header id="finding">')[1].split("</header>")[0]
    assert words in header
    assert ("farther apart" in header) == (kind == "curc")
    assert f"<code>decurve surprise{f' --kind {kind}' * (kind != 'curc')}</code>" in header


def test_the_command_writes_the_page_with_its_own_options(tmp_path, cli):
    nx.write_edgelist(nx.barbell_graph(5, 0), file := tmp_path / "bell.txt", data=False)
    assert cli("curvature", file, "--idleness", 0.5, "-o", tmp_path / "a.html").code == 0
    page = data_of(tmp_path / "a.html")
    assert (page["name"], page["kinds"][0]["transport"]["idleness"]) == ("bell.txt", 0.5)


def test_plans_for_other_options_and_stacks_are_refused(tmp_path):
    lazy = decurve.curvature(nx.barbell_graph(3, 0), idleness=0.5)
    with pytest.raises(DecurveError, match="Pass the options"):
        report.write_network_report(lazy, tmp_path / "a.html")
    with pytest.raises(DecurveError, match="this is a stack"):
        report.write_network_report(decurve.curvature(np.ones((2, 3, 3))), tmp_path / "a.html")
    assert list(tmp_path.iterdir()) == []


def test_a_weighted_network_opens_on_its_bottlenecks_and_switches_to_curc(browser, tmp_path):
    novel = nx.les_miserables_graph()
    novel.nodes["Myriel"]["name"] = "the bishop"
    path = report.write_network_report(decurve.curvature(novel), tmp_path / "a.html")
    with opened(browser, path) as reader:
        page = reader.page
        for kind, words in [("bottleneck", "one step long"), ("curc", "weight w is 1/w long")]:
            page.check(f"[name=kind][value={kind}]")
            assert words in page.inner_text("header")
            values = decurve.curvature(novel, kind).values
            assert sorted(reader.table("map").curvature) == pytest.approx(sorted(values), abs=1e-6)
        assert page.inner_text("#plan h3") == "Transport plan of Valjean – Cosette"

        # This edge is 1 long, but a way round by heavy edges is half of that.
        reader.visit(kind="curc", **{"from": "Tholomyes", "to": "Marius"})
        way = nx.shortest_path_length(novel, "Tholomyes", "Marius", lambda *e: 1 / e[2]["weight"])
        caption = page.inner_text("#plan .caption")
        assert f"/ {way:.4} =" in caption
        assert "against the distance between the two ends" in caption

        reader.visit(node="Napoleon")
        assert page.inner_text("h1:visible").startswith("The narrowest bottleneck is")
        page.locator("#nodes a").click()
        assert page.inner_text("#plan h3") == "Transport plan of Napoleon – Myriel, the bishop"
        plan, proof = (
            reader.table("plan"),
            decurve.explain(novel, "Napoleon", "Myriel", kind="bottleneck"),
        )
        assert set(plan.source) == {"Myriel, the bishop"}
        assert plan.mass @ plan.distance == pytest.approx(proof.cost)


def some_network(directed, deviation=1.0):
    rng = np.random.default_rng(0)
    weights = (rng.random((30, 30)) < 0.12) * rng.lognormal(0, deviation, (30, 30))
    return weights if directed else weights + weights.T


POINTS = np.random.default_rng(0).integers(4, size=(30, 2))
EVERY_PLAN = """async ({ cheapestPlan }) => {
    const { kinds, edges, endsOf } = await import("network/graph");
    const known = edges.filter((e) => !isNaN(kinds[0].kappa[e]));
    return kinds.flatMap(({ transport, kappa }) => known.map((e) => {
        const { cost, distance, moves } = cheapestPlan(transport, endsOf(e));
        const mass = moves.reduce((sum, move) => sum + move.mass, 0);
        return [transport.factor * (1 - cost / distance), kappa[e], mass];
    }));
}"""


@pytest.mark.parametrize(
    ("graph", "kind", "options"),
    [
        (some_network(True, 3), "curc", {"idleness": 0.3}),
        (some_network(True), "curc", {"epsilon": 0.6, "exclude": [3]}),
        (some_network(False), "lly", {"lengths": "weights"}),
        (some_network(True), "ollivier", {"metric": cdist(POINTS, POINTS)}),
        (softmax(5 * np.random.default_rng(0).normal(size=(26, 26)), axis=1), "curc", {}),
    ],
    ids=["directed", "ceiling", "idle limit", "metric", "attention"],
)
def test_the_page_finds_the_exact_plan_of_every_edge(browser, tmp_path, graph, kind, options):
    result = decurve.curvature(graph, kind, **options)
    path = report.write_network_report(result, tmp_path / "a.html", **options)
    with opened(browser, path) as reader:
        found, exact, mass = np.transpose(reader.module("network/transport", EVERY_PLAN))
    assert len(found) >= len(result) - result.undefined
    np.testing.assert_allclose(found, exact, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(mass, 1)
