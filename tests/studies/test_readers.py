import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError
from decurve.graph.options import ReadOptions
from decurve.studies.readers import node_names, points_and_series
from decurve.studies.readers.groups import read_groups

NAMES = ["Left Amygdala", "Área 1", "V2"]
FILES = ["sub-01_rest", "sub-02_rest", "sub-10_rest", "sub-11_rest"]


def read_labels(path, **options):
    return node_names.read_labels(path, ReadOptions(**options)).index.tolist()


def read_points(path, **options):
    return points_and_series.read_points(path, ReadOptions(**options))


def read_series(path, **options):
    return points_and_series.read_series(path, ReadOptions(**options), lambda width: None)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "Left Amygdala\nÁrea 1\nV2\n",
        "\ufeffRegion name\r\nLeft Amygdala\r\nÁrea 1 \r\n\r\nV2",
        "Left Amygdala,Área 1,V2",
        '"Left Amygdala"\n"Área 1"\n"V2"\n',
        "1,Left Amygdala\n2,Área 1\n3,V2\n",
        "index;name;lobe\n1;Left Amygdala;x\n2;Área 1;y\n3;V2;z\n",
        ",0\n0,Left Amygdala\n1,Área 1\n2,V2\n",
        "1 Left Amygdala\n2 Área 1\n3 V2\n",
    ],
)
def test_labels_as_people_save_them(saved, text):
    assert read_labels(saved(text)) == NAMES


def test_a_mark_in_one_label_makes_no_columns(saved):
    assert read_labels(saved("Left V1\nFrontal, sup\nM1\n")) == ["Left V1", "Frontal, sup", "M1"]


def test_labels_that_look_like_gaps_make_no_column_of_numbers(saved):
    names = ["CA", "TX", "NY", "ND", "NA", "7", "MN"]
    assert read_labels(saved("\n".join(names))) == names


def test_labels_in_an_encoding_that_is_given(saved):
    assert read_labels(saved("кора\nмост\n", "cp1251"), encoding="cp1251") == ["кора", "мост"]


def test_two_columns_that_may_be_the_labels_are_a_question(saved):
    with pytest.raises(DecurveError, match="--name-column 1, or --name-column 2"):
        read_labels(saved("a,x\nb,y\nc,z\n"))


@pytest.mark.parametrize(
    "text",
    [
        "sub-01_rest.csv,control\nsub-02_rest.csv,control\nsub-10_rest.csv,ill\nsub-11_rest.csv,ill",
        "participant_id\tsex\tgroup\nsub-01\tF\tcontrol\nsub-10\tM\till\nsub-02\tM\tcontrol\n"
        "sub-11\tF\till\nsub-12\tF\tn/a\n",
        "Diagnosis;ID\ncontrol;1\nCONTROL;2\nill;10\nill;11\n",
        "file,arm\nC:\\data\\sub-01_rest.csv,control\ndata/sub-02_rest.csv.gz,control\n"
        "SUB-10_rest,ill\nsub_11,ill\n",
    ],
)
def test_groups_as_people_save_them(saved, text):
    groups = read_groups(saved(text), FILES).groups
    assert groups[FILES].tolist() == ["control", "control", "ill", "ill"]


@pytest.mark.parametrize("text", ["a\na\nb\nb\n", "group\na\na\nb\nb\n", "1,a\n2,a\n3,b\n4,b\n"])
def test_the_groups_of_a_stack_go_in_order(saved, text):
    assert read_groups(saved(text), range(4)).groups.tolist() == list("aabb")


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("id,group\nx1,a\nx2,b\n", FILES, "No column names the graphs"),
        ("id,group\nsub-01,a\nsub-01,b\n", FILES, "Lines 2 and 3 both fit 'sub-01_rest'"),
        ("id,group\ns1,a\n", ["s1_pre", "s1_post"], "Line 2 fits both"),
        ("id,sex,arm\n1,F,a\n2,F,b\n10,M,a\n11,M,b\n", FILES, "--group-column"),
        ("group\na\na\nb\n", range(4), "3 rows for 4 matrices"),
        ("a\na\nb\nb\nb\n", range(4), "5 rows for 4 matrices"),
        ("id,group\n2,a\n1,a\n3,b\n4,b\n", range(4), "another order than the rows"),
    ],
)
def test_groups_in_doubt_are_a_question(saved, text, names, message):
    with pytest.raises(DecurveError, match=message):
        read_groups(saved(text), names)


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("1.5,2\n3,4.5\n5,6\n", [0, 1, 2]),
        ("x;y\n1,5;2\n3;4,5\n5;6\n", [0, 1, 2]),
        ("x,y,species\n1.5,2,a\n3,4.5,a\n5,6,b\n", [0, 1, 2]),
        ("x,cluster,y,name\n1.5,1,2,p\n3,1,4.5,q\n5,2,6,r\n", list("pqr")),
        ("x,y,leiden,seurat_clusters\n1.5,2,0,1\n3,4.5,0,1\n5,6,1,2\n", [0, 1, 2]),
        ("p 1.5 2\nq 3 4.5\nr 5 6\n", list("pqr")),
        (",x,y\n7,1.5,2\n8,3,4.5\n9,5,6\n", list("789")),
        ("cell_id,x,y\n7,1.5,2\n8,3,4.5\n9,5,6\n", list("789")),
    ],
)
def test_points_as_people_save_them(saved, text, index):
    points = read_points(saved(text))
    assert points.to_numpy().tolist() == [[1.5, 2], [3, 4.5], [5, 6]]
    assert points.index.tolist() == index


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Date,A,T\n2024-01-31,1.5,NA\n2024-02-01,3,4.5\n", pd.Timestamp("2024-01-31")),
        ("Tag;A;T\n31.01.2024;1,5;\n01.02.2024;3;4,5\n", pd.Timestamp("2024-01-31")),
        (",A,T,date\n0,1.5,,2024-01-31\n1,3,4.5,2024-02-01\n", pd.Timestamp("2024-01-31")),
        ("time,A,T\n0.5,1.5,\n1,3,4.5\n", 0.5),
        ("S&P index,day return\n1.5,\n3,4.5\n", 1),
        ("T,A\n1.5,\n3,4.5\n", 1),
    ],
)
def test_series_as_people_save_them(saved, text, first):
    series = read_series(saved(text))
    np.testing.assert_array_equal(series, [[1.5, np.nan], [3, 4.5]])
    assert series.index[0] == first


def test_a_slip_in_a_number_is_named(saved):
    with pytest.raises(DecurveError, match=r"Line 3, 'y': the value '4\.\.5' is not"):
        read_points(saved("x,y\n1,2\n3,4..5\n5,6\n"))


def test_a_header_of_numbers_is_told_from_values_or_is_a_question(saved):
    series = read_series(saved("1001,1002,1005,1006\n0.5,1.5,2.5,3.5\n0.1,0.2,0.3,0.4\n"))
    assert (len(series), series.columns[2]) == (2, "1005")
    with pytest.raises(DecurveError, match="Pass --header if it is"):
        read_points(saved("0,1\n1.5,2\n3,4.5\n"))
    assert len(read_points(saved("0,1\n1.5,2\n3,4.5\n"), header=False)) == 3


def test_a_missing_first_value_is_no_corner_of_a_header(saved):
    with pytest.raises(DecurveError, match="Pass --header if it is"):
        read_series(saved(",2.5,1\n1.5,2,7\n3,4.5,2\n"))
    assert read_series(saved(",2.5,1\n1.5,2,7\n3,4.5,2\n"), header=False).shape == (3, 3)
    assert read_points(saved(",0,1\n0,2.5,7\n1,4.5,2\n")).shape == (2, 2)


def test_a_column_of_amounts_is_not_left_out_as_text(saved):
    series = read_series(saved("a,b,c\n(1.5),2%,$3\n(2),50%,$4.50\n"))
    assert series.to_numpy().tolist() == [[-1.5, 0.02, 3], [-2, 0.5, 4.5]]


def test_a_row_of_totals_is_no_point(saved):
    with pytest.raises(DecurveError, match="Line 4: 'Total' is no point"):
        read_points(saved("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n"))


def test_an_array_is_never_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}]]), allow_pickle=True)
    with pytest.raises(DecurveError, match="not valid table of numbers"):
        read_points(tmp_path / "objects.npy")


def test_a_stray_capital_or_full_stop_makes_no_new_group(tmp_path):
    (path := tmp_path / "groups.csv").write_text(
        "file,group\na,control\nb,Control.\nc,patient\nd,patient\n"
    )
    groups = read_groups(path, list("abcd")).groups
    assert groups.tolist() == ["control", "control", "patient", "patient"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",code,group\n1,P7,a\n2,P3,a\n10,P5,b\n11,P1,b\n", "may only count the rows"),
        ("id,subject,group\n1,11,a\n2,10,a\n10,2,b\n11,1,b\n", "'id' or 'subject' give the graphs"),
    ],
)
def test_a_key_in_doubt_is_a_question(saved, text, message):
    with pytest.raises(DecurveError, match=message):
        read_groups(saved(text), FILES)
    assert read_groups(saved(text), FILES, key=1).groups[FILES].tolist() == list("aabb")


def test_a_score_and_covariates_are_numbers_where_their_cells_are(saved):
    text = "sub;iq;sex;dose\n2;99,5;male;n/a\n1;120;Male;1\n10;nd;F;2\n11;87;;3\n"
    found = read_groups(saved(text), FILES, score="iq", covariates=["sex", "dose"])
    assert found.groups is None
    np.testing.assert_array_equal(found.score[FILES], [120, 99.5, np.nan, 87])
    assert found.covariates.loc[FILES].fillna(0).to_dict("list") == {
        "sex": ["male", "male", "F", 0],
        "dose": [1, 0, 2, 3],
    }


def test_numbers_that_may_order_the_labels_are_a_question(saved):
    path = saved("name,rank\na,3\nb,1\nc,4\nd,2\n")
    with pytest.raises(DecurveError, match="--order-column rank, or --order-column none"):
        read_labels(path)
    assert read_labels(path, order_column="rank") == list("bdac")
    assert read_labels(path, order_column="none") == list("abcd")


def test_a_column_called_x_is_no_row_number_for_that(saved):
    assert read_points(saved("X,Y\n5,1\n90,7\n12,3\n31,8\n")).columns.tolist() == ["X", "Y"]
    assert read_series(saved("X,F\n0.1,1.5\n-0.4,7\n0.3,3\n")).columns.tolist() == ["X", "F"]
    assert read_series(saved(",X,F\n0.5,1,4\n0.7,7,2\n1.6,3,9\n")).index.tolist() == [0.5, 0.7, 1.6]


def test_classes_among_whole_numbers_are_known_by_their_headings(saved):
    counts = pd.DataFrame(np.random.default_rng(0).integers(3, size=(24, 2)), columns=["a", "b"])
    with pytest.raises(DecurveError, match="--ignore target"):
        read_points(saved(counts.assign(target=[0, 1] * 12).to_csv()))
    path = saved(counts.assign(year=np.repeat([2020, 2021], 12), month=[*range(12)] * 2).to_csv())
    with pytest.raises(DecurveError, match="--ignore year"):
        read_series(path)
    assert read_series(path, ignore=["year"]).columns.tolist() == ["a", "b"]
