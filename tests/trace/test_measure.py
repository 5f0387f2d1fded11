import gc
import subprocess
import sys
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import decurve
from decurve import DecurveError, Propagation, trace
from decurve.graph import as_graph
from decurve.trace import measure_trace as measuring
from decurve.trace.results import Results
from tests.trace.recording import attention, dense, ring, sharpening


@pytest.fixture
def measured(monkeypatch):
    """The graphs that are measured from here on."""
    graphs, original = [], measuring.measure_layers

    def counting(layers, *rest):
        graphs.extend(layer.graph for layer in layers[:1])
        return original(layers, *rest)

    monkeypatch.setattr(measuring, "measure_layers", counting)
    return graphs


def flow_of(folder, *propagations, inputs=(), **options):
    trace.write_step(folder, 0, propagations, inputs)
    trace.measure(folder, **options)
    return trace.read_flow(folder)


def peak_memory(work):
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_known_graphs_give_their_known_values(tmp_path):
    karate = nx.Graph(nx.karate_club_graph().edges)
    matrix = nx.to_scipy_sparse_array(karate, range(34), format="coo")
    flow = flow_of(
        tmp_path,
        dense(np.full((6, 6), 1 / 6), "uniform"),
        Propagation("karate", 1, 34, matrix.data[None] / 2, np.array(matrix.coords)),
        inputs={0: as_graph(nx.cycle_graph(6)), 1: as_graph(karate)},
    )
    uniform, club = flow.to_dict("records")
    assert ",".join(flow).startswith("step,layer,head,graph,mean,median,min,negative_share,")
    expected = {"mean": 0.8, "min": 0.8, "shuffled_mean": 0.8, "entropy": np.log(6)}
    expected |= {"spectral_gap": 1.2, "input_mean": 0, "input_negative_share": 0, "pairs": 30}
    assert {name: uniform[name] for name in expected} == pytest.approx(expected)
    assert [club["mean"], club["input_mean"]] == pytest.approx([0.0067213424] * 2, abs=1e-10)
    assert (club["min"], club["pairs"]) == (pytest.approx(-41 / 48), 156)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pairs": "all"},
        {"idleness": 0.5, "lengths": "hops"},
        {"symmetrize": True, "epsilon": 0.05},
        {"kind": "lly"},
    ],
)
def test_each_row_sums_up_the_curvature_of_its_head(tmp_path, options):
    weights = attention(0, n=8, heads=5, sharpness=4) * (attention(1, n=8, heads=5) > 0.04)
    flow = flow_of(tmp_path, dense(weights[:3], "z"), dense(weights[3:], "a"), **options)
    assert flow["layer"].tolist() == [*"zzzaa"]
    for row, head in zip(flow.itertuples(), weights, strict=True):
        kappa = decurve.curvature(head, **options).to_matrix()
        kappa = kappa[~np.isnan(kappa)]
        expected = kappa.mean(), np.median(kappa), kappa.min(), np.mean(kappa < -1e-9), len(kappa)
        assert (row.mean, row.median, row.min, row.negative_share, row.pairs) == pytest.approx(
            expected
        )


@pytest.mark.parametrize("options", [{}, {"symmetrize": True}, {"pairs": "all"}])
@pytest.mark.parametrize("n", [9, 140])
def test_a_sparse_layer_with_repeats_equals_its_dense_form(tmp_path, n, options):
    layer = ring(n, heads=2, seed=0)
    index = np.column_stack([layer.index, [[0, 3, 2], [1, 3, 6]]])
    layer = Propagation("a", 0, n, np.column_stack([layer.weights, np.ones((2, 3))]), index)
    one = flow_of(tmp_path / "sparse", layer, **options)
    other = flow_of(tmp_path / "dense", dense(layer.to_dense()), **options)
    kept = [column for column in one if not column.startswith(("shuffled", "matched"))]
    pd.testing.assert_frame_equal(one[kept], other[kept])


def test_the_control_removes_structure_and_stays_put_with_the_weights(tmp_path):
    two_groups = np.kron(np.eye(2), np.ones((6, 6))) + 0.01
    for step in (0, 1):
        trace.write_step(tmp_path, step, [dense(two_groups)])
    first, second = trace.read_flow(tmp_path).itertuples()
    assert first.shuffled_mean == second.shuffled_mean
    assert first.median < 0.1 < 0.4 < first.shuffled_median
    trace.measure(tmp_path, seed=1)
    assert trace.read_flow(tmp_path)["shuffled_mean"][0] != first.shuffled_mean


def test_flow_csv_holds_the_table_and_keeps_names_as_text(tmp_path):
    trace.measure(sharpening(tmp_path, layers=("=1+1", "007")))
    flow = trace.read_flow(tmp_path)
    written = pd.read_csv(tmp_path / "flow.csv", dtype={"layer": str})
    assert list(flow["layer"].unique()) == ["=1+1", "007"]
    assert list(written["layer"].unique()) == ["'=1+1", "007"]
    pd.testing.assert_frame_equal(written.drop(columns="layer"), flow.drop(columns="layer"))


def test_measuring_resumes_where_it_stopped(tmp_path, measured, monkeypatch):
    expected = trace.measure(sharpening(tmp_path / "whole"), jobs=2).read_bytes()
    folder, keep = sharpening(tmp_path / "stopped"), Results.keep
    measured.clear()

    def interrupted(*arguments):
        if len(measured) == 5:
            raise KeyboardInterrupt
        keep(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Results, "keep", interrupted)
        trace.measure(folder, jobs=1)
    measured.clear()
    assert trace.measure(folder, jobs=1).read_bytes() == expected
    assert len(measured) == 9 - 4


def test_a_step_recorded_again_is_measured_again_with_the_last_options(tmp_path, measured):
    trace.measure(sharpening(tmp_path), idleness=0.5)
    measured.clear()
    trace.write_step(tmp_path, 1, [dense(np.ones((3, 3)))])
    trace.discard_steps(tmp_path, after=1)
    flow = trace.read_flow(tmp_path)
    assert measured == [0]
    assert flow.query("step > 0")["mean"].tolist() == pytest.approx([0.75])
    assert len(flow) == 13


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_reading_a_flow_writes_nothing(tmp_path):
    before = files_in(sharpening(tmp_path))
    flow = trace.read_flow(tmp_path)
    assert decurve.report.findings(tmp_path).fell
    assert files_in(tmp_path) == before
    pd.testing.assert_frame_equal(pd.read_csv(trace.measure(tmp_path)), flow)


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-50], lambda b: b"", lambda b: b[:200] + b[200:][::-1]]
)
def test_a_damaged_measurement_is_made_again(tmp_path, damage):
    expected = trace.measure(sharpening(tmp_path, steps=[0], graphs=1)).read_bytes()
    table = trace.read_flow(tmp_path)
    sound = files_in(tmp_path / "trace/measured")
    for path, content in sound.items():
        path.write_bytes(damage(content))
    pd.testing.assert_frame_equal(trace.read_flow(tmp_path), table)
    assert trace.measure(tmp_path).read_bytes() == expected
    assert {path: path.stat().st_size for path in sound} == {p: len(b) for p, b in sound.items()}


def test_a_graph_that_recurs_is_measured_once(tmp_path, monkeypatch):
    layers, original = [], measuring.measure_layers
    monkeypatch.setattr(
        measuring, "measure_layers", lambda new, *rest: layers.extend(new) or original(new, *rest)
    )
    for step in range(3):
        states = np.random.default_rng(step).normal(size=(7, 2))
        fixed = [dense(attention(0), name, states=states) for name in "ab"]
        trace.write_step(tmp_path, step, [*fixed, dense(attention(1 + step), "learned")])
    flow = trace.read_flow(tmp_path).query("head == 1")
    assert sorted(layer.layer for layer in layers) == ["a", "learned", "learned", "learned"]
    expected = np.nanmedian(decurve.curvature(attention(0)[1]).to_matrix())
    assert flow.query("layer != 'learned'")["median"].tolist() == pytest.approx([expected] * 6)
    assert flow.query("layer == 'b'")["dirichlet_energy"].nunique() == 3
    assert flow.query("layer == 'b'")["collapse"].nunique() == 3


def test_a_dask_cluster_gives_the_same_file(tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = trace.measure(sharpening(tmp_path / "local")).read_bytes()
    layout = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **layout) as cluster:
        path = trace.measure(sharpening(tmp_path / "dask"), scheduler=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count >= 9
    assert path.read_bytes() == expected


def test_memory_does_not_grow_with_the_trace(tmp_path):
    states = np.random.default_rng(0).normal(size=(30, 1000))
    peaks = []
    for steps in (1, 3, 12):
        for step in range(steps):
            trace.write_step(
                tmp_path / str(steps), step, [dense(attention(step, 30, 1), states=states)]
            )
        peaks.append(peak_memory(lambda: trace.measure(tmp_path / str(steps), jobs=1)))  # noqa: B023
    assert peaks[2] < peaks[1] + states.nbytes


def test_a_large_sparse_layer_stays_sparse(tmp_path):
    flow_of(tmp_path / "warm", ring(300))
    n = 3000
    trace.write_step(tmp_path, 0, [ring(n)])
    assert peak_memory(lambda: trace.measure(tmp_path)) < n * n
    assert trace.read_flow(tmp_path)["pairs"].tolist() == [2 * n]


def test_causal_attention_names_symmetrize(tmp_path, cli):
    trace.write_step(tmp_path, 0, [dense(np.tril(attention(0)))])
    refused = cli("measure", tmp_path)
    assert refused.code == 1
    assert "causal" in refused.err
    assert "--symmetrize" in refused.err
    assert not (tmp_path / "flow.csv").exists()
    assert "symmetrised" in cli("measure", tmp_path, "--symmetrize").out
    before = (tmp_path / "flow.csv").read_bytes()
    assert cli("measure", tmp_path).code == 1
    assert (tmp_path / "flow.csv").read_bytes() == before
    assert trace.last_settings(tmp_path).symmetrize


def test_heads_without_a_curvature_do_not_stop_the_rest(tmp_path):
    diverged = attention(0)
    diverged[0, 1, 2] = np.nan
    flow = flow_of(
        tmp_path,
        dense(diverged, "diverged"),
        dense(np.triu(np.ones((4, 4))), "causal"),
        dense([[1.0]], "alone"),
        Propagation("no edges", 0, 500, np.empty((1, 0)), np.empty((2, 0), int)),
    )
    assert flow["mean"].notna().tolist() == [False, True, False, False, False]
    assert flow["finite"].tolist() == [False, True, True, True, True]
    assert flow["undefined_pairs"].tolist() == [0, 0, 6, 0, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pairs", "edge"], "'edges'"),
        (["--kind", "crc"], "'curc'"),
        (["--idleness", "2"], "idleness"),
        (["--jobs", "0"], "jobs"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_bad_options_are_refused(tmp_path, cli, options, cause):
    outcome = cli("measure", sharpening(tmp_path, steps=[0]), *options)
    assert outcome.code == 1
    assert cause in outcome.err


def test_a_folder_without_a_trace_is_refused(tmp_path):
    with pytest.raises(DecurveError, match="holds no trace"):
        trace.measure(tmp_path / "nowhere")


def test_measuring_and_reporting_need_no_torch(tmp_path):
    script = (
        "import sys; sys.modules['torch'] = None; from decurve.report import write_report; "
        "write_report(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, sharpening(tmp_path, steps=[0])], check=True)
    assert (tmp_path / "flow.csv").exists()
