"""How each format is recognised: by the way it starts, or else by the suffix of its name."""

import re

from decurve.errors import DecurveError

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
