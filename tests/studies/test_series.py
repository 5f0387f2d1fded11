import numpy as np
import pandas as pd
import pytest

import decurve
from decurve import DecurveError
from decurve.studies import by_graph, correlations, windows


def edges_at(times, name="time"):
    count = len(times)
    return pd.DataFrame({"source": range(count), "target": range(1, count + 1), name: times})


def sizes(graphs):
    return {str(start).removesuffix(" 00:00:00"): g.num_edges for start, g in graphs.items()}


@pytest.mark.parametrize(
    "times",
    [
        ["2024-02-01", "2024-01-31 23:59", "2024-01-13"],
        ["01/02/2024", "31/01/2024", "13/01/2024"],
        ["2/1/24", "1/31/24", "1/13/24"],
        ["1 Feb 2024", "31 Jan 2024", "13 Jan 2024"],
        ["2024-01-31T23:00-02:00", "2024-01-31T23:00Z", "2024-01-13T00:00+01:00"],
        [1706745600, 1706745599.5, 1705104000],
        [1706745600000, 1706745599000, 1705104000000],
        [20240201, 20240131, 20240113],
        pd.to_datetime(["2024-02-01", "2024-01-31", "2024-01-13"]),
    ],
)
def test_dates_in_any_form_fall_into_the_same_months(times):
    assert sizes(windows(edges_at(times), "month")) == {"2024-01-01": 2, "2024-02-01": 1}


def test_windows_may_overlap_and_weeks_begin_on_monday():
    edges = edges_at(pd.date_range("2024-01-03", periods=19))
    assert sizes(windows(edges, "2 weeks", "week")) == {"2024-01-01": 12, "2024-01-08": 14}


def test_decimal_windows_end_where_they_say():
    assert sizes(windows(edges_at([0, 0.1, 0.2, 0.3]), 0.1)) == dict.fromkeys(
        ["0.0", "0.1", "0.2", "0.3"], 1
    )


def test_an_empty_window_is_left_out_and_named(capsys):
    graphs = windows(edges_at(["2024-01-05", "2024-03-05"]), "month")
    assert list(sizes(graphs)) == ["2024-01-01", "2024-03-01"]
    assert "1 of 3 have no edges. They start at '2024-02-01'" in capsys.readouterr().err


def test_the_months_of_a_real_network(shared):
    path = shared / "data/networks/soc-sign-bitcoinotc.csv.gz"
    months = windows(decurve.read_graph(path), "month")
    rows = pd.read_csv(path, header=None)
    expected = pd.to_datetime(rows[3], unit="s").dt.to_period("M").value_counts().sort_index()
    assert [graph.num_edges for graph in months.values()] == expected.tolist()
    table = by_graph(decurve.curvature(dict(list(months.items())[:3])))
    assert table.index[0] == pd.Timestamp("2010-11-01")
    assert table.undefined_share.between(0.01, 0.6).all()


@pytest.mark.parametrize(
    ("edges", "window", "message"),
    [
        (edges_at(["01/02/2024", "03/04/2024"]), "month", "for 2024-01-02, or .* for 2024-02-01"),
        (edges_at(["2024-01-01", "soon"]), "month", r"Edge \(1, 2\): the time 'soon'"),
        (edges_at(["2024-01-01", None]), "month", "the time is missing"),
        (edges_at(["2024-01-01", "2024-01-02"]), 7, "give the window a unit"),
        (edges_at([1, 2]), "month", "do not look like dates"),
        (edges_at([1, 2]), "fortnight", "The units are"),
        (edges_at([1, 10**9]), 1, "more than 100,000 windows"),
        (edges_at([1, 2]).assign(date=[3, 4]), 1, "Does 'time' or 'date'"),
        (edges_at([1, 2]).drop(columns="time"), 1, "no column of times"),
        (edges_at([1, 2], "count"), 1, "no column of times"),
    ],
)
def test_unsound_times_are_named(edges, window, message):
    with pytest.raises(DecurveError, match=message):
        windows(edges, window)


@pytest.fixture
def series():
    values = np.random.default_rng(0).normal(size=(25, 4))
    return pd.DataFrame(values, pd.date_range("2024-01-01", periods=25), list("abcd"))


def test_rolling_correlations_are_those_of_pandas_in_any_order_of_rows(series):
    found, expected = correlations(series[::-1], 10, 5), series.rolling(10).corr()
    assert list(found) == list(series.index[[9, 14, 19, 24]])
    for time, matrix in found.items():
        pd.testing.assert_frame_equal(matrix, expected.loc[time])
    assert not decurve.curvature(found)[time].directed


def test_gaps_are_skipped_pair_by_pair_and_announced(series, capsys):
    series.iloc[3, 0] = np.nan
    pd.testing.assert_frame_equal(correlations(series), series.corr())
    assert "Missing values: 1." in capsys.readouterr().err


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_windows_of_the_calendar_are_pandas_groups_but_for_a_stub(series, zone, capsys):
    series = series[:-1].tz_localize(zone)  # three weeks from a Monday, and three days
    weeks = [rows for _, rows in series.groupby(series.index.isocalendar().week)]
    found = correlations(series, "week")
    assert list(found) == [rows.index[-1] for rows in weeks[:3]]
    for matrix, rows in zip(found.values(), weeks, strict=False):
        pd.testing.assert_frame_equal(matrix, rows.corr())
    assert "1 of 4. They start at '2024-01-22'" in capsys.readouterr().err


def test_a_series_that_begins_late_joins_the_windows_that_it_mostly_fills(series, capsys):
    series.iloc[:11, 1] = np.nan
    found = list(correlations(series, 10, 5).values())
    assert ["b" in matrix for matrix in found] == [False, False, True, True]
    pd.testing.assert_frame_equal(found[1], series[5:15].drop(columns="b").corr())
    assert "applies to 'b', 2 times" in capsys.readouterr().err


def test_a_constant_or_empty_series_is_left_out_and_named(series, capsys):
    series.iloc[10:20, 2] = 0.1
    assert ["c" in matrix for matrix in correlations(series, 10).values()] == [True, False]
    assert "applies to 'c', 1 times" in capsys.readouterr().err
    holed = series.assign(a=3.0, b=np.nan)
    pd.testing.assert_frame_equal(correlations(holed), holed.corr())
    assert "constant or without values: 'a', 'b'" in capsys.readouterr().err
    assert decurve.graph.as_graph(correlations(holed)).nodes.tolist() == list("abcd")


def test_unsound_windows_of_series_are_named(series):
    with pytest.raises(DecurveError, match="no dates"):
        correlations(series.to_numpy(), "week")
    with pytest.raises(DecurveError, match="No window has 3 rows"):
        correlations(series, "day")
    with pytest.raises(DecurveError, match="30 rows, but the series only 25"):
        correlations(series, 30)
