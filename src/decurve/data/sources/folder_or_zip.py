"""The files of a data set, whether they lie in a folder or in a zip."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from decurve.errors import DecurveError

File = Path | zipfile.Path
_DEPTH = 3


class Folder:
    """The files in some folders and zips, to a depth of three.

    `path` is what messages call them all, and `encoding` is that of their text, if it is known.
    """

    def __init__(
        self, path: Path, files: list[File], stack: ExitStack, encoding: str | None
    ) -> None:
        self.path, self.encoding, self._files, self._stack = path, encoding, files, stack

    def on_disk(self, file: File) -> Path:
        """The file itself, or an unpacked copy that lasts while the folder is open."""
        if isinstance(file, Path):
            return file
        copy = Path(self._stack.enter_context(TemporaryDirectory())) / file.name
        with open_bytes(file) as stream, copy.open("wb") as out:
            shutil.copyfileobj(stream, out)
        return copy

    def matching(self, pattern: str) -> list[File]:
        return [file for file in self._files if fnmatchcase(file.name.lower(), pattern.lower())]

    def find(self, pattern: str) -> File | None:
        """The one file of such a name, if there is any."""
        found = self.matching(pattern)
        return self.only(found) if found else None

    def only(self, found: list[File]) -> File:
        if len(found) > 1:
            raise DecurveError(
                f"{self.path} holds more than one data set ({found[0]} and {found[1]}); name one."
            )
        return found[0]

    def need(self, pattern: str) -> File:
        if (file := self.find(pattern)) is None:
            raise DecurveError(f"{self.path} lacks the file {pattern}.")
        return file


@contextmanager
def open_folder(*paths: Path, encoding: str | None = None) -> Iterator[Folder]:
    """Each path is a folder, a zip or a single file."""
    with ExitStack() as stack:
        files: list[File] = []
        for path in paths:
            with _reading(path):
                if path.is_dir():
                    files += _walk(path, _DEPTH)
                elif path.suffix.lower() == ".zip":
                    files += _walk(zipfile.Path(stack.enter_context(zipfile.ZipFile(path))), _DEPTH)
                else:
                    files.append(path)
        yield Folder(paths[0], files, stack, encoding)


def _walk(folder: File, depth: int) -> Iterator[File]:
    entries: Iterator[File] = folder.iterdir()
    for entry in sorted(entries, key=lambda entry: entry.name):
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
    """Stream a binary file that may be too large to hold twice. Any error names the file."""
    with _reading(file), file.open("rb") as stream:
        yield stream
