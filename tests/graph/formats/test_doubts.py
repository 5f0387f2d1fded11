"""Tables that look like other tables are read as the right graph, at once or after a question."""

# Each case is kept on one line.
# ruff: noqa: E501

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError, read_graph
from tests.graph.advice import answers, is_read_or_asked
from tests.graph.records import records

# A kite: two triangles that share an edge, and a tail.
PAIRS = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (4, 5), (5, 6)]
WEIGHTS = [4, 1, 2, 2, 5, 3, 1]
MATRIX = np.zeros((6, 6), int)
MATRIX[tuple(np.transpose(PAIRS) - 1)] = WEIGHTS
MATRIX += MATRIX.T


def rows(pattern):
    edges = enumerate(zip(PAIRS, WEIGHTS, strict=True))
    return "".join(
        pattern.format(i=i, x=x, y=y, w=w, r="pq"[i % 2]) + "\n" for i, ((x, y), w) in edges
    )


def labelled(prefix="n"):
    names = [f"{prefix}{n}" for n in range(1, 7)]
    return pd.DataFrame(MATRIX, names, names)


def with_totals(label):
    frame = labelled().assign(**{label: MATRIX.sum(1)})
    frame.loc[label] = frame.sum()
    return frame


def is_kite(graph, weighted):
    number = {name: int(re.search(r"\d", f"{name} 0")[0]) for name in graph.nodes}
    shift = 1 - min(number.values())
    found = {
        (*sorted([number[x] + shift, number[y] + shift]), w) for x, y, w in records(graph) if w != 0
    }
    expected = {(*pair, w if weighted else None) for pair, w in zip(PAIRS, WEIGHTS, strict=True)}
    return graph.num_nodes == 6 and found == expected


LISTS = "n1,n2,n3\nn2,n3,n4\nn3,n4\nn4,n5\nn5,n6\n"
# The text, and whether it has weights.
PLAIN = {
    "twins in reverse": ("count,town2,town1\n" + rows("{w},{y},{x}"), True),
    "a lower triangle": ("".join(" ".join(map(str, row[: n + 1])) + "\n" for n, row in enumerate(MATRIX)), True),
    "Markdown": ("| from | to |\n|:---|---:|\n" + rows("| {x} | {y} |"), False),
    "a matrix read and saved again": (labelled().rename_axis("Unnamed: 0").reset_index().to_csv(), True),
    "index twice": (",Unnamed: 0,tf1,tf2,weight\n" + rows("{i},{i},{x},{y},{w}"), True),
    "reset index": ("level_0,index,left,right\n" + rows("{i},{i},{x},{y}"), False),
    "R's X": ('"","X","ego","alter"\n' + rows('"{i}",{i},{x},{y}'), False),
    "id before twins": ("id,user_a,user_b\n" + rows("{i},{x},{y}"), False),
    "ticks in front": (rows("{i}7,{x},{y}"), False),
    "index and text": (rows("{i},n{x},n{y},{w}"), True),
    "one column of floats": ("from,to\n" + rows("{x},{y}.0"), False),
    "floats with commas": ("from;to\n" + rows("{x},0;{y}"), False),
    "one relation": (rows("{x}\tbinds\t{y}"), False),
    "two relations": (rows("n{x} {r} n{y}"), False),
    "arrows": (rows("n{x} -> n{y}"), False),
    "tuples": (rows("({x}, 0) ({y}, 0)"), False),
    "tuples and dictionaries": (rows("({x}, 'a'),({y}, 'a'),{{'weight': np.int64({w})}}"), True),
    "pandas of edges(data=True)": (",0,1,2\n" + rows("{i},{x},{y},{{'weight': {w}}}"), True),
    "quoted commas between spaces": (rows('"n{x}, J" "n{y}, J"'), False),
    "header behind #": ("#p1\tp2\tid1\tid2\tweight\n" + rows("n{x}\tn{y}\tE{x}\tE{y}\t{w}"), True),
    "unknown header behind #": ("# bait,prey,count\n" + rows("n{x},n{y},{w}"), True),
    "R's matrix": (labelled("V").set_axis(range(1, 7)).to_csv(), True),
    "rows named only": (labelled().to_csv(header=False), True),
    "totals": (with_totals("All").to_csv(), True),
    "totals in German": (with_totals("Gesamtergebnis").to_csv(sep=";"), True),
    "Excel's pivot": ("Sum of w,Column Labels\n" + with_totals("Grand Total").rename_axis("Row Labels").to_csv(), True),
    "Fisher's z": ((labelled() + np.diag([np.inf] * 6)).to_csv(sep="\t"), True),
    "NA on the diagonal": (labelled().mask(np.eye(6, dtype=bool)).to_csv(na_rep="NA", index=False, header=False), True),
    "a triangle of NA": (labelled().mask(np.tri(6, dtype=bool)).to_csv(na_rep="NA"), True),
    "dashes for zeros": (labelled().map(lambda entry: entry or "-").to_csv(), True),
    "a matrix from column C on": (re.sub(r"(?m)^(?=.)", ",,", labelled().to_csv()), True),
    "Cytoscape's table of edges": ("SUID,interaction,name,selected,shared name,weight\n" + rows("7{i},{r},e{i},false,n {x} ({r}) n {y},{w}"), True),
    "truth values": ((labelled() > 0).to_csv(), False),
}  # fmt: skip
DOUBTFUL = {
    "a time in front": (rows("{w} {x} {y}").replace("4 1 2", "1 1 2"), False),
    "neighbours in one cell": ('1,"[2, 3]"\n2,"[3, 4]"\n3,[4]\n4,[5]\n5,[6]\n', False),
    "named triples": ("head,relation,tail\n" + rows("n{x},{r},n{y}"), False),
    "a mark in front": (rows("e {x} {y} {w}"), True),
    "a group in front": ("layer,ego,alter\n" + rows("{r},n{x},n{y}"), False),
    "index without a header": (rows("{i},{x},{y}"), False),
    "index and weight without a header": (rows("{i} {x} {y} {w}"), True),
    "a filtered index": (rows("{i}{w},{x},{y}"), False),
    "pandas' header": ("0,1\n" + rows("{x},{y}"), False),
    "pandas' header with weights": ("0\t1\t2\n" + rows("{x}\t{y}\t{w}"), True),
    "a short header": ("von,zu\n" + rows("n{x},n{y}"), False),
    "counts on top": ("6 7\n" + rows("{x} {y}"), False),
    "counts above weights": ("6 7\n" + rows("{x} {y} {w}"), True),
    "a node count on top": ("6\n" + rows("{x} {y}"), False),
    "a numeric relation": (rows("{x} 0 {y}"), False),
    "weight first": (rows("{w}.0,n{x},n{y}"), True),
    "edge numbers last": (rows("{x},{y},{i}"), False),
    "source is a database": ("tf,target,source\n" + rows("n{x},n{y},db{r}"), False),
    "start and end are times": ("ego,alter,start,end\n" + rows("n{x},n{y},{i},1{w}"), False),
    "adjacency list": (LISTS, False),
    "adjacency list of numbers": (LISTS.replace("n", "").replace(",", " "), False),
    "adjacency list with colons": (re.sub(r"(?m)^(n\d),", r"\1: ", LISTS).replace(",", " "), False),
    "padded adjacency list": ("who,friend1,friend2\nn1,n2,n3\nn2,n3,n4\nn3,n4,\nn4,n5,\nn5,n6,\n", False),
    "SIF of several targets": (re.sub(r"(?m)^(n\d),", r"\1,pp,", LISTS).replace(",", "\t"), False),
    "an edge in each column": ("1 1 2 2 3 4 5\n2 3 3 4 4 5 6\n", False),
    "a stacked matrix": ("level_0,level_1,0\n" + rows("{x},{y},{w}"), True),
    "a melted matrix": ("index,variable,ties\n" + rows("{x},{y},{w}"), True),
    "sources as the index": (",neighbour,ties\n" + rows("{x},{y},{w}"), True),
    "the keys of a multigraph": (rows("{x},{y},0"), False),
    "a cross table": (labelled().where(np.triu(MATRIX) > 0).iloc[:-1, 1:].to_csv(), True),
}  # fmt: skip


@pytest.mark.parametrize("case", PLAIN)
def test_where_one_reading_fits_it_is_taken(read, case):
    text, weighted = PLAIN[case]
    assert is_kite(read(text), weighted)


@pytest.mark.parametrize("case", DOUBTFUL)
def test_otherwise_there_is_a_question_whose_advice_works(tmp_path, case):
    text, weighted = DOUBTFUL[case]
    (path := tmp_path / "a.txt").write_text(text)
    with pytest.raises(DecurveError) as question:
        read_graph(path)
    assert answers(question.value)
    assert is_read_or_asked(path, lambda graph: is_kite(graph, weighted))


def test_the_advice_works_on_the_command_line_too(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,left end,right end\n" + rows("{i},{x},{y}"))
    advice = re.search(r"Pass (.*?) if the first edge is \('1', '2'\)", cli("curvature", path).err)
    assert (
        "6 nodes, 7 edges"
        in cli("curvature", path, "--kind", "forman", *shlex.split(advice[1])).out
    )


def test_a_small_square_may_be_either(read):
    with pytest.raises(DecurveError, match="3 by 3 matrix"):
        read("4,1,2\n1,6,3\n2,3,8\n")
    assert read("4,1,2\n1,6,3\n2,3,8\n", format="matrix").num_nodes == 3
    assert read("4,1,2\n1,6,3\n2,3,8\n", source=1, target=2).num_edges == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.31 0.72\n0.15 0.98\n0.44 0.27\n0.61 0.05\n0.83 0.59\n", "fractions, not names"),
        ("x,y,z\n" + rows("{x}.{i}1,{y}.{i}2,{w}.5"), "fractions"),
        ("source,target\n" + rows("{x}.{i}1,{y}.{i}2"), "fractions that never repeat"),
        (rows("{x} 1{y}") + "7 edges\n", "Line 8.*footer"),
        ("ego,alter\n-,-\n" + rows("{x},1{y}"), "Line 2: '-' may be a footer or a gap"),
        (rows("{x},1{y}") + "NA,3\n" + rows("2{x},{y}"), "Line 8: 'NA' may be"),
        (rows("n{x},n{y}") + "n3,#N/A\nn4,#N/A\n", "Line 8: '#N/A' may be"),
        (rows("n{x},n{y},{w}") + "Total,Total,18\n", "Line 8: 'Total' may be"),
        ("x,y\n" + rows("{i}3,{w}{i}7"), "may be coordinates"),
        (",.1,.3,.2\n,,.4,.5\n,,,.6\n,,,\n", "whether this triangle"),
        (",,,,\n.1,,,,\n.3,.4,,,\n.2,.5,.6,,\n.7,.8,.9,.2,\n", "whether this triangle"),
        (",a,b,c\na,0,NA,2\nb,1,0,3\nc,2,3,0\n", "Line 2.*'NA' is not a finite"),
        (rows("n{i},{r}"), "table of nodes"),
        (rows("[{x}, {y}]"), "cut inside their brackets"),
        ("Jean Valjean Marius {}\nMarius Cosette {}\n", "Line 1.*another delimiter"),
    ],
)
def test_what_is_no_graph_is_not_measured(read, text, message):
    with pytest.raises(DecurveError, match=message):
        read(text)


def test_the_adjacency_list_of_a_star_is_no_empty_matrix(read):
    with pytest.raises(DecurveError, match="--format adjlist"):
        read("hub ann bob cy\nann\nbob\ncy\n")


def test_a_stray_word_is_a_node_when_the_user_says_so(read):
    assert "root" in read(rows("{x},1{y}") + "root,1\n", format="edgelist").nodes


@pytest.mark.parametrize("mark", ",\t")
@pytest.mark.parametrize("prefix", ["", "Lake "])
def test_an_adjacency_list_may_end_in_many_lone_nodes(read, mark, prefix):
    text = "1,2,3,4\n2,5\n" + "".join(f"{node}\n" for node in range(3, 12))
    graph = read(re.sub(r"(\d+)", rf"{prefix}\1", text).replace(",", mark), format="adjlist")
    assert (graph.num_nodes, graph.num_edges) == (11, 4)


def test_only_whole_floats_lose_their_point(read):
    assert list(read("from,to\n1.0,007\n7,1e+05\n100000,1\n").nodes) == ["1", "007", "7", "100000"]
    assert list(read("from,to\n1.0,1.1\n1.1,1.10\n1,1.0\n").nodes) == ["1.0", "1.1", "1.10", "1"]


@pytest.mark.parametrize("mark", [",", "\N{NO-BREAK SPACE}", "'"])
def test_thousands_that_only_one_column_marks_are_a_question(read, mark):
    text = "from\tto\n" + "".join(f"1{mark}00{k}\t100{k + 1}\n" for k in range(8))
    with pytest.raises(DecurveError, match="and '1001' may be one node"):
        read(text)
    assert read(text, format="edgelist").num_nodes == 16
    assert read(text.replace("\t1", f"\t1{mark}")).num_nodes == 9


def test_two_kinds_of_node_are_no_doubt(read):
    text = "ann,Alien,5\nann,Brazil,3\nbob,Alien,4\ncy,Alien,1\ncy,Casino,2\n"
    assert read(text).num_nodes == read("user,film,rating\n" + text).num_nodes == 6


def test_dataframes_are_judged_as_files_are():
    assert is_kite(read_graph(labelled().reset_index()), True)
    assert is_kite(read_graph(with_totals("All")), True)
    edges = pd.DataFrame(PAIRS, columns=["x", "y"])
    assert is_kite(read_graph(edges.reset_index()), False)
    listed = pd.DataFrame(PAIRS, columns=["source", "target"]).assign(weight=WEIGHTS)
    for ends in ["source"], ["source", "target"]:
        assert is_kite(read_graph(listed.set_index(ends)), True)
    assert is_kite(read_graph(labelled().stack().to_frame("weight")), True)
    with pytest.raises(DecurveError, match="both as text and as a number"):
        read_graph(listed.astype({"target": str}))
    table = pd.crosstab(edges["x"], edges["y"])
    with pytest.raises(DecurveError, match="format='crosstab'"):
        read_graph(table)
    assert is_kite(read_graph(table, format="crosstab"), False)
