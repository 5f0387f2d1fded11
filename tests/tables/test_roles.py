import pandas as pd
import pytest

from decurve import DecurveError
from decurve.tables import Contents, Role, Table, assign
from decurve.tables.dates import parse_times

TABLE = Table(pd.DataFrame({"a": ["1", "5"], "b": ["2", "9"], "c": ["x", "y"]}))


def numbers(option, asked=None, **more):
    return Role(option, option, asked, lambda column: column.is_numeric, **more)


def assigned(*roles):
    return ["".join(column.name for column in columns) for columns in assign(TABLE, *roles)]


def test_a_named_column_is_taken_before_any_other_role_chooses():
    assert assigned(numbers("weight"), numbers("time", "a")) == ["b", "a", "c"]
    assert assigned(numbers("weight"), numbers("time", 2)) == ["a", "b", "c"]


def test_no_column_has_two_roles():
    with pytest.raises(DecurveError, match="'a' cannot give both weight and time"):
        assigned(numbers("weight", "A"), numbers("time", 1))


def test_a_tie_is_a_question_unless_it_makes_no_difference():
    with pytest.raises(DecurveError, match="Pass --time a, or --time b"):
        assigned(numbers("time"))
    assert assigned(numbers("time", outcome=lambda column: column.rises)) == ["a", "bc"]


def test_a_heading_chooses_only_among_the_columns_that_fit():
    assert assigned(numbers("time", heading={"a": 0, "b": 1, "c": 9}.get)) == ["b", "ac"]


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([3, 1, 4, 2, 5], True),
        ([0, 0.333, 0.667, 1, 1.333], True),
        ([*range(9), *range(10, 14)], True),
        ([*range(12), *range(12)], True),
        ([1, 3, 5], False),
        ([1, 2, 4, 8, 16], False),
        ([0, 1, 2] * 4, False),
    ],
)
def test_what_counts_the_rows(values, ticks):
    assert Contents(pd.Series(values).astype(str)).ticks is ticks


def test_a_long_shuffled_counter_is_known_from_its_first_rows():
    counter = pd.Series(range(50_000)).sample(frac=1, random_state=0)
    assert Contents(counter).ticks
    assert not Contents(counter**2).ticks


def dates(cells, format=None):
    return parse_times(pd.Series(cells), "Row {}".format, format).tolist()


@pytest.mark.parametrize(
    "format",
    [
        *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y"),
        *("%b %Y", "%B %Y", "%m/%Y", "%Y-%m", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M"),
        *("%a, %d %b %Y %H:%M:%S +0000", "%A, %B %d, %Y", "%Y/%m/%d %H:%M:%S UTC"),
    ],
)
def test_dates_are_those_that_were_written(format):
    written = pd.date_range("2022-05-03 14:30", periods=9, freq="17D").strftime(format)
    assert dates(written) == pd.to_datetime(written, format=format).tolist()


@pytest.mark.parametrize(
    ("cells", "format", "first"),
    [
        (["24-01-05", "24-02-06"], "%y-%m-%d", "2024-01-05"),
        (["05.01.24", "31.01.24"], "%d.%m.%y", "2024-01-05"),
        (["Jan-22", "Feb-22"], "%b-%y", "2022-01-01"),
    ],
)
def test_two_formats_that_disagree_are_a_question(cells, format, first):
    with pytest.raises(DecurveError, match=f"--date-format {format} for {first}"):
        dates(cells)
    assert dates(cells, format)[0] == pd.Timestamp(first)


def test_one_format_holds_for_the_whole_column():
    with pytest.raises(DecurveError, match="Row 2: the time '01/31/2024' is no date in the format"):
        dates(["01/02/2024", "13/02/2024", "01/31/2024"])
    assert dates([202401, 202412], "%Y%m")[1] == pd.Timestamp("2024-12-01")
    with pytest.raises(DecurveError, match="format of dates"):
        dates(["2024"], "%Q")
