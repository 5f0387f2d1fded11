"""`read_graph`, which recognises a file's format and hands the file to that format's reader.

A format is recognised by the way the file starts, or else by the suffix of its name.
"""

import os
import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from decurve.arrays import Reals
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.graph.convert import from_frame
from decurve.graph.formats import numpy_files
from decurve.graph.formats.delimited import read_delimited
from decurve.graph.formats.gexf import read_gexf
from decurve.graph.formats.gml import read_gml
from decurve.graph.formats.graph6 import read_graph6
from decurve.graph.formats.graphml import read_graphml
from decurve.graph.formats.matlab import read_matlab
from decurve.graph.formats.matrix_market import read_matrix_market
from decurve.graph.formats.pajek import read_pajek
from decurve.graph.graph import Graph, with_provenance
from decurve.graph.options import DEFAULT_WEIGHT, TABLE_FORMATS, ReadOptions
from decurve.graph.tabular.vocabulary import names_ends
from decurve.tables.names import Column
from decurve.tables.opening import decode, display_name, naming, read_bytes
from decurve.tables.workbook import sheet_as_csv

_COMMENTS = rb"(?:\s*[#%].*\n)*+\s*"
_XML = rb"\s*(?=<)(?s:.*?)<(?:\w+:)?"

# The name of a format, how its files start, and their suffixes.
_READ: list[tuple[str, bytes | None, str]] = [
    ("npy", rb"\x93NUMPY", ".npy"),
    ("npz", None, ".npz"),
    ("xlsx", None, ".xlsx"),
    ("mat", rb"MATLAB 5\.0 MAT", ""),
    ("mtx", rb"(?i)\s*%+MatrixMarket", ".mtx"),
    ("graphml", _XML + rb"graphml\b", ".graphml"),
    ("gexf", _XML + rb"gexf\b", ".gexf"),
    ("gml", _COMMENTS + rb"(?:(?:Creator|Version) .*\s+)*graph\s*\[", ".gml"),
    ("pajek", rb"(?i)(?:[^\r\n]*+[\r\n])*?[ \t]*+\*(?:network\b|vertices[ \t]+\d)", ".paj"),
    ("graph6", rb">>graph6<<", ".g6 .graph6"),
    ("sif", None, ".sif"),
    ("adjlist", rb"#.*\s+# GMT .*\s+#", ".adjlist"),
]
_REFUSED: list[tuple[str, bytes | None, str]] = [
    ("a pickle, which can run code", rb"\x80[\x02-\x05]", ".pkl .pickle .gpickle .pt .pth"),
    ("MATLAB's version 7.3 (save it again with -v7)", rb"MATLAB 7\.3", ""),
    ("HDF5", rb"\x89HDF", ".h5 .hdf5"),
    ("R's own data", rb"RD[XAB][23]\n|X\n\x02|X\n\x03", ".rds .rdata .rda"),
    ("Parquet or Arrow", rb"PAR1\x15|ARROW1", ".parquet .feather .arrow"),
    ("an SQLite database", rb"SQLite format", ""),
    ("an old Excel or an OpenDocument workbook", rb"\xd0\xcf\x11\xe0", ".ods .xlsb"),
    ("Stata's, SPSS's or SAS's data", rb"<stata_dta>|\$FL2", ".dta .sav .sas7bdat"),
    ("a PDF or an image", rb"%PDF-|\x89PNG|\xff\xd8\xff", ""),
    ("a 7z, RAR or Zstandard archive", rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", ".tar .tgz"),
    ("JSON", rb'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\[', ".json .jsonl .cyjs .cx .cx2"),
    (
        "Graphviz's DOT",
        rb"(?:\s*(?://|#|/\*).*\n)*+\s*(?i:(?:strict\s+)?(?:di)?graph)\b[^\n{]*\s*\{(?!'|})",
        ".dot .gv",
    ),
    ("UCINET's DL", rb"(?i)\s*dl[\s,]+(?:n|nr|nc|nm|format)\s*[= ]", ".dl"),
    ("NetDraw's VNA", rb"(?i)\s*\*(?:node|tie) (?:data|properties)", ".vna"),
    ("GUESS's GDF", rb"\s*nodedef>", ".gdf"),
    ("Tulip's TLP", rb"\s*\(tlp\b", ".tlp"),
    ("LEDA", _COMMENTS + rb"LEDA\.GRAPH", ".gw .lgr"),
    ("DIMACS", rb"(?:c(?: .*)?\s*\n)*+p (?:edge|edges|col|sp|max|min|tw) +\d+ +\d+\s", ".dimacs"),
    ("METIS", None, ".metis"),
    ("the Trivial Graph Format", rb"(?:[^#\n].*\n)++#\s*\n\S+ \S", ".tgf"),
    ("LGL", rb"(?:(?:# \S+\r?\n)++(?:[^#\s]+(?: [\d.e-]+)?\r?\n)++){3}", ".lgl"),
    ("sparse6 or digraph6", rb">>(?:sparse|digraph)6<<", ".s6 .sparse6 .d6"),
    ("RDF", rb"\s*@prefix ", ".rdf .ttl .owl"),
    ("XGMML", _XML + rb"graph\b[^>]*XGMML", ".xgmml"),
    ("XML or HTML, but neither GraphML nor GEXF", rb"(?i)\s*<(?:!doctype html|html|table)", ".xml"),
]


def read_graph(
    path: StrPath | pd.DataFrame,
    directed: bool | None = None,
    weight: Column | None = DEFAULT_WEIGHT,
    *,
    source: Column | None = None,
    target: Column | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    part: str | int | None = None,
    format: str | None = None,
    time: Column | None = None,
) -> Graph:
    """Read the graph in a file or in a DataFrame.

    The formats are edge lists, adjacency lists and matrices in delimited text or xlsx, SIF, KONECT,
    GraphML, GML, GEXF, Pajek, Matrix Market, MATLAB, graph6, npy and npz, compressed or not. No
    option is needed unless the file can be read in several ways, and then the error names one.

    Args:
        path: The file, "-" for standard input, or a DataFrame.
        directed: Whether the edges are arcs. By default, as the file states or its edges show.
        weight: The column or attribute of the weights, or None for no weights. By default, the one
            that plainly is. A column goes by its name, or by its number from 1.
        source: The column in which the edges start.
        target: The column in which the edges end.
        header: Whether the first row below any titles names the columns.
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of the text. By default it is detected.
        part: The name of a sheet or an array, or the number of a graph, where there are several.
        format: How a table holds the graph: "edgelist", "matrix", "crosstab", "adjlist", "sif" or
            "edgeindex".
        time: The column or attribute of the edges' times, which then has no other role.

    Returns:
        The graph. Its `notes` say how it was read.

    Raises:
        DecurveError: If the file is bad, ambiguous or past the limits.

    Examples:
        >>> edges = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "count": [3, 1]})
        >>> read_graph(edges, directed=True)
        Graph(3 nodes, 2 edges, directed, weighted)
    """
    options = ReadOptions(
        directed, weight, source, target, header, decimal, encoding, part, format, time
    )
    if isinstance(path, pd.DataFrame):
        return from_frame(path, options)
    return read_one_graph(path, options)


def read_one_graph(path: StrPath, options: ReadOptions) -> Graph:
    graph = read_graph_or_stack(path, options)
    if not isinstance(graph, Graph):
        raise DecurveError(
            f"{display_name(path)} holds a stack of shape {graph.shape}, not one graph. "
            "decurve.graph.read_array reads it, and `decurve curvature` measures it."
        )
    return graph


def read_graph_or_stack(path: StrPath, options: ReadOptions) -> Graph | Reals:
    """The graph in a file, or the stack of matrices of shape (..., n, n)."""
    if not isinstance(path, str | os.PathLike):
        raise DecurveError(f"Expected the path of a file, not a {type(path).__name__}.")
    with naming(path):
        found = _read(*read_bytes(path), options)
        if isinstance(found, Graph) and not found.num_nodes:
            raise DecurveError("The graph is empty: it has no nodes.")
        return found


def read_array(path: StrPath, part: str | None = None) -> Reals:
    """Read a matrix or a stack of matrices, without unpickling anything.

    Args:
        path: An npy or npz file, or a MATLAB file that holds a stack.
        part: The name of the array, where the file has several.

    Returns:
        Finite floats of shape (..., n, n).

    Examples:
        >>> import numpy as np
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     np.save(f"{folder}/heads.npy", np.ones((4, 3, 3)))
        ...     read_array(f"{folder}/heads.npy").shape
        (4, 3, 3)
    """
    with naming(path):
        data, suffix = read_bytes(path)
        if (format := recognise(data, suffix)) == "mat":
            array = read_matlab(data, ReadOptions(part=part))
        else:
            array = (
                numpy_files.load_npz(data, part) if format == "npz" else numpy_files.load_npy(data)
            )
        if isinstance(array, Graph) or hasattr(array, "nnz"):
            raise DecurveError("This is one sparse or MATLAB matrix; decurve.read_graph reads it.")
        return array


def _read_workbook(data: bytes, options: ReadOptions) -> Graph:
    text, sheet = sheet_as_csv(data, options.part, names_ends)
    return with_provenance(
        read_delimited(text, options, ","), part=f"Excel sheet {sheet!r}", delimiter=None
    )


_OF_BYTES: dict[str | None, Callable[[bytes, ReadOptions], Graph | Reals]] = {
    "npy": numpy_files.read_npy,
    "npz": numpy_files.read_npz,
    "mat": read_matlab,
    "xlsx": _read_workbook,
    "graphml": read_graphml,
    "gexf": read_gexf,
    "graph6": read_graph6,
}
_OF_TEXT: dict[str | None, Callable[[str, ReadOptions], Graph]] = {
    "mtx": read_matrix_market,
    "gml": read_gml,
    "pajek": read_pajek,
}


def _read(data: bytes, suffix: str, options: ReadOptions) -> Graph | Reals:
    if (format := recognise(data, suffix)) in _OF_BYTES:
        return _OF_BYTES[format](data, options)
    if format in TABLE_FORMATS and options.shape is None:
        options = replace(options, format=format)
    text, encoding = decode(data, options.encoding)
    graph = _OF_TEXT.get(format, read_delimited)(text, options)
    return with_provenance(
        graph, encoding=None if encoding.startswith(("utf", "ascii")) else encoding
    )


def recognise(data: bytes, suffix: str) -> str | None:
    """The name of the format, or None for delimited text. One that is not read is an error."""
    # Without its zero bytes and its byte-order mark, the start of UTF-16 reads as ASCII does.
    start = re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\0", b"", data[:10_000])
    formats = _READ + _REFUSED
    by_start = [name for name, mark, _ in formats if mark and re.match(mark, start)]
    by_suffix = [name for name, _, suffixes in formats if suffix in suffixes.split()]
    found = by_start + by_suffix
    if found and found[0] not in [name for name, *_ in _READ]:
        raise DecurveError(
            f"This is {found[0]}, which is not read. Save the graph as CSV, xlsx, GraphML or npy."
        )
    return found[0] if found else None
