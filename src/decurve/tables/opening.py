"""From a path to its bytes, unpacked and within the limits, and from bytes to text."""

import bz2
import codecs
import gzip
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import IO, Any, TypeVar

import chardet

from decurve.errors import DecurveError, question, unknown
from decurve.files import StrPath
from decurve.progress import say
from decurve.tables import limits
from decurve.tables.names import listed
from decurve.tables.writing import format_suffix

# A path, "-" for standard input, or a file inside a zip.
File = StrPath | zipfile.Path
Part = TypeVar("Part")

_SUBJECT = ContextVar("subject", default="")
_CHUNK = 4 * limits.MIB
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
# What spreadsheets and statistics programs save. Rarer code pages would win on short files.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
    *("mac-roman", "cp850", "cp866", "koi8-r", "iso8859-2"),
]


def display_name(path: File) -> str:
    return "standard input" if str(path) == "-" else str(path)


def tell(notice: str) -> None:
    """Tell the user what is left out of the input. The message names the file or the graph."""
    say(_SUBJECT.get() + notice)


@contextmanager
def naming(path: File) -> Iterator[None]:
    """Put the file's name in front of every error and notice of the block."""
    token = _SUBJECT.set(f"{(name := display_name(path))}: ")
    try:
        yield
    except DecurveError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__
    except OSError as error:
        raise DecurveError(f"Cannot read {name}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise DecurveError(f"There is not enough memory to read {name}.") from error
    finally:
        _SUBJECT.reset(token)


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Blame the file for whatever another library's parser raises; each has its own dozen kinds."""
    try:
        yield
    except (DecurveError, MemoryError):
        raise
    except Exception as error:
        detail = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise DecurveError(f"This is not valid {what}: {detail[:300].rstrip('.')}.") from error


def has_suffix(path: Path, *suffixes: str) -> bool:
    """Whether the name has one of the suffixes, in any case, and also as in `a.TXT.gz`."""
    return any(suffix.lower() in suffixes for suffix in path.suffixes[-2:])


def read_text(path: File, encoding: str | None = None) -> str:
    """The text of a file, unpacked and with plain line ends. An error names the file."""
    with naming(path):
        return decode(read_bytes(path)[0], encoding)[0]


@contextmanager
def open_text(path: File, encoding: str | None = None) -> Iterator[IO[str]]:
    """The text of `read_text` as a stream. A ValueError in the block is blamed on the file."""
    # A StringIO would take four bytes for each character.
    stream = TextIOWrapper(BytesIO(read_text(path, encoding).encode()), "utf-8")
    try:
        yield stream
    except ValueError as error:
        raise DecurveError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error


def read_bytes(path: File) -> tuple[bytes, str]:
    """The contents of a file, unpacked and within the limits, and the suffix of their format."""
    file, piped = path if isinstance(path, zipfile.Path) else Path(path), str(path) == "-"
    suffix = format_suffix(file.name)
    if suffix == ".h5ad":
        raise DecurveError(
            "This is an AnnData file, which is not read. Save its neighbour graph, and pass that: "
            'scipy.sparse.save_npz("graph.npz", anndata.read_h5ad(FILE).obsp["connectivities"])'
        )
    limit = limits.MAX_ARRAY_BYTES if suffix in _ARRAY_SUFFIXES else limits.MAX_FILE_BYTES
    if isinstance(file, zipfile.Path):
        with parsing("ZIP data"):
            member = file.root.getinfo(file.at)
            limits.check_expansion(member.file_size, member.compress_size)
            limits.check_size(member.file_size, limit)
            return _unpack(file.read_bytes(), suffix, limit)
    with nullcontext(sys.stdin.buffer) if piped else file.open("rb") as stream:
        if not piped:
            limits.check_size(file.stat().st_size, limit)
        contents = BytesIO()
        while chunk := stream.read(_CHUNK):
            contents.write(chunk)
            limits.check_size(contents.tell(), limit)
    return _unpack(contents.getvalue(), suffix, limit)


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text with plain line ends, and its encoding, which is detected unless it is given."""
    if encoding is None:
        detect = partial(chardet.detect, include_encodings=_ENCODINGS, prefer_superset=False)
        encoding = detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise unknown("encoding", encoding, _ENCODINGS) from None
    except ValueError:
        text = "\0"
    if "\0" in text:
        raise DecurveError(
            f"This is neither a known format nor text in {encoding}. If it is text, name its "
            "encoding with --encoding (in Python, encoding=)."
        )
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return text, codecs.lookup(encoding).name


def choose_part(what: str, names: Sequence[Part], asked: str | int | None) -> Part:
    """The sheet or array that is asked for, which may go unsaid where there is only one."""
    if asked is not None:
        if (name := {str(name): name for name in names}.get(str(asked))) is None:
            raise unknown(what, asked, names)
        return name
    if not names:
        raise DecurveError(f"The graph is empty: the file holds no {what}.")
    if len(names) > 1:
        doubt = f"The file holds {len(names):,} {what}s ({listed(names)})."
        raise question(doubt, *(({"part": name}, "") for name in names[:4]), call="the keyword")
    return names[0]


def _unpack(data: bytes, suffix: str, limit: int) -> tuple[bytes, str]:
    opener = next((each for magic, each in _DECOMPRESSORS.items() if re.match(magic, data)), None)
    if opener is None:
        return _unzip(data) if data.startswith(b"PK\x03\x04") else (data, suffix)
    with parsing("compressed data"), opener(packed := BytesIO(data)) as stream:
        # A first pass keeps nothing, so that a file past the limits costs no memory.
        while stream.read(_CHUNK):
            limits.check_expansion(size := stream.tell(), packed.tell())
            limits.check_size(size, limit)
        size = stream.tell()
        stream.seek(0)
        return stream.read(size), suffix


def _unzip(data: bytes) -> tuple[bytes, str]:
    """A workbook or an array archive as it is, or else the one file in the archive."""
    with parsing("ZIP data"), zipfile.ZipFile(BytesIO(data)) as archive:
        # zipfile reads no more than these stated sizes.
        size = sum(member.file_size for member in archive.infolist())
        names = [name for name in archive.namelist() if not re.match(r"__MACOSX/|.*/$", name)]
        if all(name.endswith(".npy") for name in names):
            # A dense matrix that is mostly zeros really does shrink a thousandfold.
            limits.check_expansion(size, len(data), free=limits.MAX_FILE_BYTES)
            limits.check_size(size, limits.MAX_ARRAY_BYTES)
            return data, ".npz"
        limits.check_expansion(size, len(data))
        limits.check_size(size)
        if "[Content_Types].xml" in names:
            return data, ".xlsx"
        if len(names) > 1:
            raise DecurveError(f"The archive holds {len(names)} files; unpack the one to read.")
        with archive.open(names[0]) as member:
            return member.read(size), format_suffix(names[0])
