"""What the commands make of the tables of a study, and what they ask."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import decurve
from decurve import DecurveError, studies
from decurve.tables import header

REGIONS = ["V1", "V2", "M1", "S1", "A1"]
SERIES = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 5)))
SERIES = (SERIES + SERIES.mean(axis=1).to_numpy()[:, None] * 3).set_axis(REGIONS, axis=1)
RECORDINGS = [SERIES[first : first + 40] for first in (0, 40, 80)]
STACK = np.array([each.corr() for each in RECORDINGS])


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli):
    """What a command prints, and its table of edges if it writes one."""

    def outcome(command):
        Path("e.csv").unlink(missing_ok=True)
        code, out, err = cli(*shlex.split(command), "-o", "e.csv")
        return out + err, None if code else pd.read_csv("e.csv", dtype={"source": str})

    return outcome


def nodes(edges):
    return {*edges.source, *edges.target.astype(str)}


def test_the_shared_tables_give_their_right_results(run, shared):
    def of(command):
        return run(re.sub(r"\S*\.(csv|txt|mat)|(?<!part )subjects|missing-region", place, command))

    def place(name):
        return shlex.quote(str(shared / "inputs/studies" / name[0]))

    tested = of("compare subjects --groups groups-row-numbers.csv --permutations 9")[1]
    many = decurve.curvature(studies.cohort(shared / "inputs/studies/subjects"))
    even = many.to_frame().query("graph.str[-1] in ['0', '2', '4', '6', '8']")
    expected = even.groupby(["source", "target"]).curvature.mean()
    np.testing.assert_allclose(tested.sort_values(["source", "target"]).mean_patient, expected)

    edges = of("curvature subjects/sub-02.csv --labels labels-with-index.csv")[1]
    assert edges.loc[edges.curvature.idxmin(), ["source", "target"]].tolist() == ["V1", "V2"]
    assert "Pass --header" in of("curvature series-numeric-names.csv --series")[0]
    for name, names in {
        "numeric-names.csv --header": "7203 6758 9984 8306 6861",
        "clock.csv": "A B C D E",
        "called-day.csv": "AAA BBB DAY CCC DDD",
        "three-row-header.csv": "AAA BBB CCC DDD",
    }.items():
        assert nodes(of(f"curvature series-{name} --series --signs magnitude")[1]) == {
            *names.split()
        }
    edges = of("curvature timed-no-header.txt --window 100 --time 3 --undirected")[1]
    np.testing.assert_allclose(edges.curvature, [2 / 3] * 12)
    months = "--window month --undirected"
    assert "--date-format %y-%m-%d" in of(f"curvature timed-year-first.csv {months}")[0]
    for name, year in ("year-first.csv --date-format %y-%m-%d", 2024), ("month-names.csv", 2022):
        edges = of(f"curvature timed-{name} {months}")[1]
        assert edges.graph.unique().tolist() == [f"{year}-01-01", f"{year}-02-01"]
    points = "curvature points-counter-and-class.csv --neighbours 4"
    assert "--ignore target" in of(points)[0]
    assert "3 coordinates, from 'x' to 'z'" in of(f"{points} --ignore target")[0]
    assert "--signs positive" in of("curvature correlations-as-edges.txt --density 0.3")[0]
    assert "lengths?" in of("curvature distances.csv --weight distance --undirected")[0]
    said, edges = of("curvature missing-region")
    assert "sub-02.tsv: Left out, having no values: 'A1'" in said
    assert ["A1" in nodes(each) for _, each in edges.groupby("graph")] == [True, False, True]
    assert "2 arrays ('subjects', 'mask')" in of("curvature cell-array.mat")[0]
    assert of("curvature cell-array.mat --part subjects")[1].matrix.nunique() == 3


@pytest.mark.parametrize("index", ["dates", "named dates", "numbers", "none"])
@pytest.mark.parametrize(
    ("levels", "names"),
    [
        ([["Close"] * 5, REGIONS], REGIONS),
        ([REGIONS, ["Close"] * 5], REGIONS),
        ([list("LLRRR"), list("xyxyz"), ["bold"] * 5], ["L x", "L y", "R x", "R y", "R z"]),
    ],
)
def test_a_header_of_several_rows_is_read(run, index, levels, names):
    columns = pd.MultiIndex.from_arrays(levels, names=["Price", "Ticker", "Kind"][: len(levels)])
    frame = RECORDINGS[0].set_axis(columns, axis=1)
    if "dates" in index:
        frame.index = pd.date_range("2024", periods=40, name="Date" if "named" in index else None)
    frame.to_csv("a.csv", index=index != "none")
    saved = ["a.csv"]
    if index == "named dates":
        frame.to_excel("a.xlsx")
        saved.append("a.xlsx")
    for file in saved:
        said, edges = run(f"curvature {file} --series")
        assert edges is not None, said
        assert nodes(edges) == {*names}
        np.testing.assert_allclose(edges.curvature, decurve.curvature(STACK[0]).values)


def test_the_aggregates_of_a_groupby_are_an_edge_list():
    edges = pd.DataFrame({"source": list("aabc"), "target": list("bbca"), "w": [1, 3, 5, 7]})
    edges.groupby(["source", "target"]).agg({"w": ["mean", "sum"]}).to_csv("a.csv")
    assert decurve.read_graph("a.csv", directed=True, weight="sum").weight.tolist() == [4, 5, 7]


def save_with_a_hole(form):
    stack = STACK.copy()
    stack[1, 2], stack[1, :, 2] = np.nan, np.nan
    Path("all").mkdir()
    for number, matrix in enumerate(stack):
        frame, path = pd.DataFrame(matrix, REGIONS, REGIONS), f"all/s{number}.csv"
        if form == "series":
            RECORDINGS[number].assign(**{"M1": 0} if number == 1 else {}).to_csv(path, index=False)
        elif form in ("labelled", "labelled with blanks"):
            frame.iloc[:, ::-1].to_csv(path, na_rep="n/a" * (form == "labelled"))
        else:
            frame.to_csv(path, header=False, index=False, na_rep="NaN" * (form == "bare"))
    np.save("all.npy", stack)
    cells = np.empty(3, object)
    cells[:] = list(stack)
    savemat("cells.mat", {"cells": cells})
    savemat("structs.mat", {"subject": np.array([(each,) for each in stack], [("fc", object)])})
    Path("regions.txt").write_text("\n".join(REGIONS))


@pytest.mark.parametrize(
    ("form", "source"),
    [
        *(
            (form, "all")
            for form in ["labelled", "labelled with blanks", "bare", "bare with blanks"]
        ),
        *(("bare", file) for file in ["all.npy", "cells.mat", "structs.mat"]),
        ("series", "all --series"),
    ],
)
def test_a_region_without_values_is_left_out_for_its_subject(run, monkeypatch, form, source):
    monkeypatch.setenv("DECURVE_QUIET", "1")
    save_with_a_hole(form)
    said, edges = run(f"curvature {source} --labels regions.txt")
    assert len(re.findall(r"(s1.csv: Left out.*('M1'|2)|Left out.*2 of matrix 1)", said)) == 1, said
    first, second, _ = (each for _, each in edges.groupby("graph"))
    assert (nodes(first), nodes(second)) == ({*REGIONS}, {*REGIONS} - {"M1"})
    rest = np.delete(np.delete(STACK[1], 2, 0), 2, 1)
    np.testing.assert_allclose(second.curvature, decurve.curvature(rest).values)


def test_cells_of_unequal_sizes_cannot_be_aligned(run):
    cells = np.empty(2, object)
    cells[:] = [sparse.csc_array(STACK[0]), STACK[1, :4, :4]]
    savemat("a.mat", {"cells": cells})
    assert "Element 2 of 'cells' is no matrix of shape (5, 5)" in run("curvature a.mat")[0]


@pytest.mark.parametrize("shape", ["triangle", "melted", "thinned", "matrix"])
def test_signed_correlations_are_a_question_in_any_shape(run, shape):
    signed = pd.DataFrame(STACK[0] * np.outer(*[[1, 1, 1, -1, -1]] * 2), REGIONS, REGIONS)
    edges = signed.stack().rename_axis(["source", "target"]).rename("weight").reset_index()
    triangle = edges.query("source < target")
    forms = {"triangle": triangle, "melted": edges, "thinned": triangle[::2], "matrix": signed}
    forms[shape].to_csv("a.csv", index=False)
    assert "Pass --signs positive" in run("curvature a.csv")[0]
    assert "Pass --signs" not in run("curvature a.csv --signs magnitude")[0]


def test_a_weight_that_is_called_a_length_is_a_question_that_lengths_answers(run, cli):
    Path("a.csv").write_text("from,to,cost,t\na,b,1,0\nb,c,5,0\na,c,2,0\nc,d,1,0\n")
    graph = decurve.read_graph("a.csv", weight="cost")
    decurve.graph.write_graph(graph, "a.graphml")
    for command in "curvature a.csv", "communities a.graphml", "curvature a.csv --window 1":
        assert "Are the weights from 'cost' lengths?" in run(f"{command} --weight cost")[0]
    for lengths in "weights", "reciprocal":
        edges = run(f"curvature a.csv --weight cost --lengths {lengths}")[1]
        np.testing.assert_allclose(
            edges.curvature, decurve.curvature(graph, lengths=lengths).values
        )
    assert run("curvature a.csv --unweighted")[1] is not None


def test_a_stored_zero_is_no_length():
    from scipy.spatial.distance import cdist
    from sklearn.neighbors import kneighbors_graph

    points = np.array([[0, 0], [3, 1], [1, 5], [3, 1], [7, 2], [9, 9]])
    stored = kneighbors_graph(points, 2, mode="distance")
    for matrix in stored, [stored], cdist(points, points):
        with pytest.raises(DecurveError, match=r"Edge \(1, 3\) has length 0"):
            decurve.curvature(matrix, lengths="weights")
    with pytest.raises(DecurveError, match=r"Matrix 1: Edge \(1, 3\) has length 0"):
        decurve.curvature(np.stack([1 - np.eye(6), cdist(points, points)]), lengths="weights")
    for matrix in stored, [stored]:
        assert len(decurve.curvature(matrix, lengths="weights", weight=None).values) == 10
    square = 2 * np.array([[0, 1, 0, 1], [1, 0, 1, 0]] * 2)
    assert len(decurve.curvature(square, lengths="weights").values) == 4


def test_times_are_never_also_the_weights():
    Path("a.txt").write_text("a b 7 3\nb c 40 1\na c 9 2\n")
    assert decurve.read_graph("a.txt", time=3).weight.tolist() == [3, 1, 2]
    with pytest.raises(DecurveError, match="cannot give both"):
        decurve.read_graph("a.txt", time=3, weight=3)
    Path("a.txt").write_text("a b 7\nb c 40\na c 9\n")
    with pytest.raises(DecurveError, match="Pass --time 3"):
        studies.windows(decurve.read_graph("a.txt"), 100)
    assert studies.windows(decurve.read_graph("a.txt"), 100, time=3)[7].weight is None


def test_every_column_that_is_left_out_is_named(run):
    RECORDINGS[0].assign(site="a", cluster=[1, 2] * 20, name=[f"p{n}" for n in range(40)]).to_csv(
        "a.csv"
    )
    said = run("curvature a.csv --neighbours 4")[0]
    assert "a.csv: Columns not used: 'column 1', 'site', 'cluster'." in said
    assert "names from 'name'" in said
    assert "6 coordinates" in run("curvature a.csv --neighbours 4 --keep cluster")[0]
    pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "note": "x"}).to_csv("b.csv")
    assert "not used: 'column 1', 'note'" in run("curvature b.csv")[0]


@pytest.mark.parametrize("options", ["--top 1 --top 2", "--directed --undirected"])
def test_an_option_takes_no_second_value(run, options):
    assert "can be given only once" in run(f"curvature a.csv {options}")[0]


@pytest.mark.parametrize("options", ["", "--neighbours 3"])
def test_an_h5ad_file_is_refused_by_its_name(run, options):
    Path("cells.h5ad").write_bytes(b"\x89HDF")
    assert '.obsp["connectivities"]' in run(f"curvature cells.h5ad {options}")[0]


@pytest.mark.parametrize("call", [decurve.curvature, studies.nearest_neighbours, studies.cohort])
def test_so_is_an_anndata(call):
    like = type("AnnData", (), {"__len__": lambda self: 9, "__getitem__": lambda self, key: self})
    with pytest.raises(DecurveError, match=r'adata.obsp\["connectivities"\]'):
        call(like())


def test_too_many_series_are_refused_before_their_cells_are_read(run, monkeypatch):
    monkeypatch.setattr(header, "cells_below", lambda *_: pytest.fail("the cells were read"))
    Path("a.csv").write_text((",".join(["0.5"] * 19_000) + "\n") * 4)
    said = run("curvature a.csv --series")[0]
    assert "19,000 series have 361,000,000 correlations, and the limit is 100,000,000" in said
    assert "--neighbours" in said
    with pytest.raises(DecurveError, match="10,001 series"):
        studies.correlations(np.ones((3, 10_001)))


def test_windows_that_overlap_too_much_are_refused_before_any_is_built(monkeypatch):
    monkeypatch.setattr("decurve.graph.graph.replace", lambda *_, **__: pytest.fail("built"))
    times = pd.DataFrame({"time": np.arange(20_000)})
    ends = np.arange(20_000), np.arange(1, 20_001)
    chain = decurve.Graph(pd.RangeIndex(20_001), *ends, None, True, None, times)
    with pytest.raises(DecurveError, match=r"1,001 windows .* 10,010,000 edges.* longer step"):
        studies.windows(chain, 10_000, 10)


def test_running_out_of_memory_is_one_line(run, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(decurve, "curvature", exhaust)
    np.save("a.npy", STACK[0])
    assert run("curvature a.npy")[0].endswith(
        "\nError: The memory ran out. Try fewer or smaller graphs at a time.\n"
    )
