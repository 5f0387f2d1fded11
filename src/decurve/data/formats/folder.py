"""The files of a data set, whether they lie in a folder or in a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from decurve.errors import DecurveError

File = Path | zipfile.Path
_DEPTH = 3


class Folder:
    """The files under a folder or in a zip, to a depth of three."""

    def __init__(self, path: Path, root: File) -> None:
        self.path = path
        self._files = list(_walk(root, _DEPTH))

    def matching(self, pattern: str) -> list[File]:
        return [file for file in self._files if fnmatchcase(file.name, pattern)]

    def find(self, pattern: str) -> File | None:
        """The one file of such a name, if there is any."""
        first, *others = self.matching(pattern) or [None]
        if others:
            raise DecurveError(
                f"{self.path} holds more than one data set ({first} and {others[0]}); name one."
            )
        return first

    def need(self, pattern: str) -> File:
        if (file := self.find(pattern)) is None:
            raise DecurveError(f"{self.path} lacks the file {pattern}.")
        return file


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    with ExitStack() as stack:
        with _reading(path):
            archive = None if path.is_dir() else stack.enter_context(zipfile.ZipFile(path))
            folder = Folder(path, zipfile.Path(archive) if archive else path)
        yield folder


def _walk(folder: File, depth: int) -> Iterator[File]:
    for entry in sorted(folder.iterdir(), key=str):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if not entry.is_dir():
            yield entry
        elif depth > 1:
            yield from _walk(entry, depth - 1)


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DecurveError(f"Cannot read {file}: {str(reason).rstrip('.')}.") from error


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """A failure to read or parse within the block becomes an error that names the file."""
    with _reading(file), file.open("rb") as stream:
        yield stream


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    """As `open_bytes`, for text that may be gzipped."""
    with open_bytes(file) as stream:
        plain = gzip.GzipFile(fileobj=stream) if file.name.endswith(".gz") else stream
        yield io.TextIOWrapper(plain, encoding="utf-8-sig")
