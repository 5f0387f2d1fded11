import bz2
import gzip
import io
import lzma
import sys
import zipfile

import networkx as nx
import pytest
from openpyxl import Workbook

from decurve import DecurveError, read_graph
from tests.graph.records import records

ROWS = [("Zürich", "007", 1.5), ("007", "Zürich", 1200), ("007", "7", 0.25), ("7", "NA", 3)]
EXPECTED = sorted(((x, y, float(weight)) for x, y, weight in ROWS), key=str)


def lines(pattern="{x},{y},{w}", mark="."):
    return "".join(
        pattern.format(i=i, x=x, y=y, w=str(w).replace(".", mark)) + "\n"
        for i, (x, y, w) in enumerate(ROWS)
    )


CLEAN = "source,target,weight\n" + lines()
AS_SAVED = {
    "clean": CLEAN,
    "no header": lines(),
    "no last line end": CLEAN.rstrip(),
    "title": "Trains from Basel, to all of Europe\nExported 2024-01-05\n\n" + CLEAN,
    "padded title": "Trains,,\n,,\n" + CLEAN,
    "title and no header": "Trains of Europe\n" + lines(),
    "title and unknown header": "Trains\nstation,neighbour,count\n" + lines(),
    "comments": "# made by hand, with care\n% too\n" + CLEAN + '# the "end\n#end\n',
    "commented header": "#Source\tTarget\tWeight\n" + lines("{x}\t{y}\t{w}"),
    "from and to": "FROM,To,Value\n" + lines(),
    "other order": "count,Destination,Origin\n" + lines("{w},{y},{x}"),
    "longer names": "dest_airport,origin_airport,num_flights\n" + lines("{y},{x},{w}"),
    "numbered names": "node1,node2,w\n" + lines(),
    "pandas index": ",source,target,weight\n" + lines("{i},{x},{y},{w}"),
    "pandas index twice": ",Unnamed: 0,source,target,count\n" + lines("{i},{i},{x},{y},{w}"),
    "pandas index, unknown names": ",a,b,count\n" + lines("{i},{x},{y},{w}"),
    "id column, unknown names": "id,left,right,count\n" + lines("{i},{x},{y},{w}"),
    "R row names": '"from" "to" "weight"\n' + lines('"{i}" "{x}" "{y}" {w}'),
    "Gephi": "Source,Target,Type,Id,Label,timeset,Weight\n" + lines("{x},{y},Directed,{i},,,{w}"),
    "decimal commas": "source;target;weight\n" + lines("{x};{y};{w}", ","),
    "decimal commas, no header": lines("{x};{y};{w}", ","),
    "decimal commas and tabs": lines("{x}\t{y}\t{w}", ","),
    "decimal commas in quotes": lines('{x},{y},"{w}"', ","),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "European thousands": lines("{x};{y};{w}", ",").replace("1200", "1.200,00"),
    "separator hint": "sep=;\nsource;target;weight\n" + lines("{x};{y};{w}"),
    "aligned": lines("  {x:8} {y:8}\t{w}  "),
    "remarks after rows": lines("{x} {y} {w} # checked"),
    "spaces after commas": "source, target, weight\n" + lines("{x} , {y}, {w} "),
    "bars": lines("{x}|{y}|{w}"),
    "trailing commas": "source,target,weight\n" + lines("{x},{y},{w},,"),
    "empty rows": "\n\nsource,target,weight\n\n" + lines("{x},{y},{w}\n,,\n \n"),
    "header again": CLEAN.replace("007,7", "source,target,weight\n007,7"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308", 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_saved_equals_the_clean_one(read, form):
    graph = read(AS_SAVED[form])
    assert graph.directed
    assert records(graph) == EXPECTED


def test_zip_and_standard_input(read, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("edges.csv", CLEAN)
        files.writestr("__MACOSX/._edges.csv", "")
    assert records(read(archive.getvalue(), "edges.zip")) == EXPECTED
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(AS_SAVED["gzip"])))
    assert records(read_graph("-")) == EXPECTED


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def test_workbook(read):
    edges = [["Trains"], [], *([None, *row] for row in [("From", "To", "Count"), *ROWS])]
    nodes = [["id", "town"], [1, "Basel"], [2, "Bern"]]
    graph = read(workbook(nodes=nodes, edges=edges), "a.xlsx")
    assert records(graph) == EXPECTED
    assert graph.provenance.part == "Excel sheet 'edges'"
    two = workbook(old=edges, new=[*edges, [None, "a", "b", "many"]])
    with pytest.raises(DecurveError, match=r"2 sheets \('old', 'new'\).*--part"):
        read(two, "a.xlsx")
    with pytest.raises(DecurveError, match=r"Line 8.*'many'"):
        read(two, "a.xlsx", part="new")


def test_networkx_edge_list_with_dictionaries(read):
    network = nx.DiGraph((x, y, {"weight": weight}) for x, y, weight in ROWS)
    assert records(read("\n".join(nx.generate_edgelist(network)))) == EXPECTED


def test_other_encodings_are_named(read):
    graph = read("Москва,Тверь,2\n".encode("cp1251"), encoding="cp1251")
    assert list(graph.nodes) == ["Москва", "Тверь"]
    assert read(AS_SAVED["Windows-1252"]).provenance.encoding == "cp1252"


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("a,b\n", ["ab"]),
        ("u,v\n1,2\n2,3\n", ["12", "23"]),
        ("u,v\nv,w\n", ["uv", "vw"]),
        ("gene_a,gene_b\nx,y\ny,z\n", ["xy", "yz"]),
        ("0,1\na,b\nb,c\n", ["ab", "bc"]),
        (",0,1\n0,1,2\n1,2,3\n2,3,4\n", ["12", "23", "34"]),
        (",0,1\n0,a,b\n1,b,c\n2,c,d\n", ["ab", "bc", "cd"]),
        ("Export\nNodes: 3\nEdges: 2\n1 2\n2 3\n", ["12", "23"]),
        ("My network\n1 2\n2 3\n", ["12", "23"]),
        ("0,a,b\n1,b,c\n2,c,d\n", ["ab", "bc", "cd"]),
        ("New York\tSan José\nSan José\tRome\n", [("New York", "San José"), ("San José", "Rome")]),
        ('"Doe, J",b\nb,"say ""hi"""\n', [("Doe, J", "b"), ("b", 'say "hi"')]),
        ("#a,#b\n#b,#c\n", [("#a", "#b"), ("#b", "#c")]),
        ("from,to\nann,#x\n#x,bob\n", [("ann", "#x"), ("#x", "bob")]),
        ("1,2\n#7,2\n#note, more\n2,3\n", ["12", ("#7", "2"), "23"]),
        ("1 2\n#2 3\n2 4\n", ["12", "24"]),
        ("1\t2\n2 3\n3\t4\n4\t5\n", ["12", "23", "34", "45"]),
        ("% bip unweighted\n1 1\n1 2\n", [("L1", "R1"), ("L1", "R2")]),
    ],
)
def test_no_edge_is_taken_for_a_header_nor_a_header_for_an_edge(read, text, pairs):
    assert records(read(text, directed=True)) == sorted(((x, y, None) for x, y in pairs), key=str)


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("a b\nb a\nb c\n", True),
        ("a b\nb c\na c\na a\n", False),
        ("# Directed graph: votes\na b\nb c\n", True),
        ("# Undirected graph\na b\nb c\nc a\n", False),
        ("% asym unweighted\n1 2\n", True),
        ("% sym unweighted\n1 2\n2 1\n", False),
        ("Source,Target,Type\na,b,Undirected\nb,c,Undirected\nc,a,Undirected\n", False),
    ],
)
def test_direction(read, text, directed):
    assert read(text).directed is directed
    assert read(text, directed=not directed).directed is not directed


def test_undirected_rows_among_arcs_go_both_ways(read):
    graph = read("Source,Target,Type,Weight\na,b,Directed,1\nb,c,Undirected,2\n")
    assert records(graph) == [("a", "b", 1), ("b", "c", 2), ("c", "b", 2)]


@pytest.mark.parametrize(
    ("text", "question", "answer", "expected"),
    [
        ("a b\nb c\nc a\n", "--directed, or --undirected", {"directed": False}, ("a", "b", None)),
        ("from,to,km\na,b,5\n", "'km'.*--lengths weights", {"weight": "KM"}, ("a", "b", 5)),
        ("from,to,p\na,b,5\n", "--weight p, or --unweighted", {"weight": None}, ("a", "b", None)),
        ("from,to,count,fare\na,b,5,6\n", "'count' or 'fare'", {"weight": "fare"}, ("a", "b", 6)),
        ("a b 5 6\n", "'column 3' or 'column 4'", {"weight": 4}, ("a", "b", 6)),
        ("a b 1289241911\n", "'column 3' give the weight", {"weight": None}, ("a", "b", None)),
        ("from,to,weight,weight\na,b,5,6\n", "the weight", {"weight": "4"}, ("a", "b", 6)),
        ("a\tb\t1,234\n", "1234 or 1.234.*--decimal", {"decimal": ","}, ("a", "b", 1.234)),
        ("a;b;1.234\n", "1.234 or 1234.*--decimal", {"decimal": ","}, ("a", "b", 1234)),
        ("person,friend\na,b\nb,c\n", "--header", {"header": True}, ("a", "b", None)),
        ("person,friend\na,b\nb,c\n", "--no-header", {"header": False}, ("a", "b", None)),
        ("a,b\nc,d\nd,e\n", "--no-header", {"header": False}, ("a", "b", None)),
        ("n1,n2\nn3,n4\nn4,n5\n", "--header", {"header": True}, ("n3", "n4", None)),
        ("p,q\nr,s\ns,t\n", "--no-header", {"header": False}, ("p", "q", None)),
        ("n1,n7\nn3,n4\nn4,n5\n", "--no-header", {"header": False}, ("n1", "n7", None)),
        ("source,sink\nsource,t\n", "--no-header", {"header": False}, ("sink", "source", None)),
        ("from,to\nup,to\nup,with\n", "--header", {"header": True}, ("to", "up", None)),
        ("My graph\na b\nb c\n", "--header", {"header": True}, ("a", "b", None)),
        ("from_x,from_y,to_x\nq,a,b\n", "--source", {"source": "from_y"}, ("a", "b", None)),
        ("destination,count\na,5\n", "--source", {"source": 2, "target": 1}, ("5", "a", None)),
    ],
)
def test_doubt_is_a_question_that_an_option_answers(read, text, question, answer, expected):
    with pytest.raises(DecurveError, match=question):
        read(text)
    assert records(read(text, **answer))[0] == expected


@pytest.mark.parametrize(
    ("cell", "weight"),
    [("15%", 0.15), ("$1,200.50", 1200.5), ("2,5 €", 2.5), ("(3.5)", -3.5), ("4-", -4)],
)
def test_amounts_as_spreadsheets_show_them(read, cell, weight):
    assert records(read(f"a\tb\t{cell}\nb\tc\t{cell}\n"))[0] == ("a", "b", weight)


def test_times_and_text_are_not_weights(read):
    graph = read("from,to,year,carrier\na,b,2008,AA\n")
    assert graph.weight is None
    assert "no weights; not used: 'year', 'carrier'" in graph.notes
    assert records(read("% asym positive\n1 2 7 0\n")) == [("1", "2", 7)]
    assert records(read("a b -2 1289241911\nb c 3\n")) == [("a", "b", -2), ("b", "c", 3)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,d,heavy", r"Line 7, edge \('c', 'd'\): the weight 'heavy' is not a finite number"),
        ("c,d,inf", "Line 7.*'inf' is not a finite"),
        ("c,d,NaN", "Line 7.*'NaN' is not a finite"),
        ("c,d,", "Line 7.*the weight is missing"),
        ("c,d", "Line 7.*the weight is missing"),
        ("c", "Line 7: the target is missing"),
        (",d,1", "Line 7: the source is missing"),
        ("c,d,1,5", "Line 7: there are 4 cells"),
        ('c,d,"1,5"', "Line [57].*the other decimal mark"),
        ('"c,d,1', "Line 7: a quotation mark is never closed"),
        ('"c,d,1\nd",e,1', "Line 7: a quotation mark is not closed"),
        ("#a,c,1", "Line 7 may be a comment or an edge"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, row, message):
    top = "Title\n# note\nsource,target,weight\n\na,b,1.5\n# note\n"
    with pytest.raises(DecurveError, match=f"edges.csv: {message}"):
        read(f"{top}{row}\nb,a,2.5\n")


@pytest.mark.parametrize("first", ["a,b", "a,b,x", "a", "a,b,NaN", "a,b,n/a"])
def test_a_bad_first_row_is_no_title(read, first):
    with pytest.raises(DecurveError, match=r"Line 1\b"):
        read(f"{first}\nb,c,1\nc,a,2\na,c,3\n")


def test_line_numbers_count_the_lines_inside_a_cell(read):
    with pytest.raises(DecurveError, match="Line 5"):
        read('from,to,count,note\na,b,1,"one\n# two\nthree"\nb,c,x,\n')


@pytest.mark.parametrize("text", ["", "\n \n", "# nothing\n", "source,target\n", ",,\n"])
def test_empty(read, text):
    with pytest.raises(DecurveError, match="empty"):
        read(text)


def test_missing_file_and_mistyped_column(read, tmp_path):
    with pytest.raises(DecurveError, match=r"Cannot read .*none\.csv: No such file"):
        read_graph(tmp_path / "none.csv")
    with pytest.raises(DecurveError, match="Did you mean 'count'"):
        read("from,to,count\na,b,1\n", weight="cuont")


MATRIX = [("a", "b", 1.5), ("b", "c", 2.0), ("c", "a", 3.0)]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1.5,0\nb,0,0,2\nc,3,0,0\n",
        "Trade\n\nfrom / to;c;b;a\na;;1,5;-\nb;2;-;\nc;-;;3\n",
        "a b c\na 0 1.5 0\nb 0 0 2\nc 3 0 0\n",
        "c b a\na 0 1.5 0\nb 2 0 0\nc 0 0 3\n",
        "Trade, by year\na,b,c\na,0,1.5,0\nb,0,0,2\nc,3,0,0\n",
        "a,b,c\n0,1.5,0\n0,0,2\n3,0,0\n",
        "source,a,b,c\na,0,1.5,0\nb,0,0,2\nc,3,0,0\n",
    ],
)
def test_labelled_matrix(read, text):
    assert records(read(text)) == MATRIX


def test_other_matrices(read):
    assert records(read(",1,2\n1,0,5\n2,5,0\n")) == [("1", "2", 5)]
    assert records(read("0 1 0\n1 0 1\n0 1 0\n")) == [(0, 1, None), (1, 2, None)]
    half = read(",a,b,c\na,,2,3\nb,,,4\nc,,,\n")
    assert not half.directed
    assert records(half) == [("a", "b", 2), ("a", "c", 3), ("b", "c", 4)]
    with pytest.raises(DecurveError, match=r"do not have the same labels.*--format crosstab"):
        read(",a,b,c\na,0,1,1\nb,1,0,1\n")
    with pytest.raises(DecurveError, match=r"Line 3, edge \('b', 'c'\)"):
        read(",a,b,c\na,0,1,1\nb,1,0,?\nc,1,1,0\n")


def test_matrix_wider_than_the_sample(read):
    network = nx.relabel_nodes(nx.gnp_random_graph(300, 0.03, seed=0, directed=True), "n{}".format)
    graph = read(nx.to_pandas_adjacency(network).to_csv())
    assert records(graph) == sorted(((x, y, None) for x, y in network.edges), key=str)
