"""Which files a command may replace.

It never replaces one of its own inputs. It replaces any other file only if decurve wrote that file,
or if the user named that very file as an output. Files are told apart by their identity on the
disk, so no link and no other spelling of a name gets round the rule.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from decurve import runs
from decurve.errors import DecurveError
from decurve.files import StrPath

# No reader of a folder takes these, so a figure may be drawn again beside its data.
_NEVER_READ = ".png", ".pdf", ".svg", ".html", ".htm"
# How the title of each of our pages ends, and how far into the page it may lie.
_PAGE_MARK, _PAGE_HEAD_BYTES = " · decurve</title>".encode(), 8192


def check_overwriting(
    *,
    named: Iterable[StrPath] = (),
    implied: Iterable[StrPath] = (),
    inputs: Iterable[StrPath] = (),
) -> None:
    """Refuse outputs that would replace an input, one another, or a file of the user's.

    Args:
        named: The outputs whose names the user gave.
        implied: The outputs whose names are ours, such as `report.html` in the user's folder.
        inputs: The files that are read. A folder stands for all in it, and "-" for standard input.
    """
    unnamed, sources = list(map(Path, implied)), list(map(Path, inputs))
    outputs = [*map(Path, named), *unnamed]
    for place, path in enumerate(outputs):
        if any(_are_one_file(path, other) for other in outputs[:place]):
            raise DecurveError(f"Two outputs are both named {path}.")
        for source in sources if path.exists() else ():
            if any(_is_read_from(file, path) for file in _files_read(source)):
                what = f"an input, in {source}" if source.is_dir() else "the input"
                raise DecurveError(
                    f"{path} is {what}, which is never replaced. Choose another name."
                )
    for path in unnamed:
        if path.is_file() and not _is_ours(path.resolve()):
            raise DecurveError(
                f"{path} was not written by decurve, so it is not replaced. Move it, or choose "
                "another place for the output."
            )


def _is_ours(file: Path) -> bool:
    if runs.holds_results(file.parent):
        return True
    with suppress(OSError), file.open("rb") as page:
        return file.suffix == ".html" and _PAGE_MARK in page.read(_PAGE_HEAD_BYTES)
    return False


def _files_read(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    seen = set()
    for folder, subfolders, names in os.walk(source, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # A link may lead back up.
            subfolders.clear()
            continue
        seen.add(real)
        yield from (Path(folder, name) for name in names if not name.lower().endswith(_NEVER_READ))


def _is_read_from(source: Path, output: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(status, output.stat())
    return False


def _are_one_file(first: Path, second: Path) -> bool:
    # On Windows and on Macs, names that differ only in case are the same name.
    spellings = {str(path.resolve()).casefold() for path in (first, second)}
    return len(spellings) == 1 or _is_read_from(first, second)
