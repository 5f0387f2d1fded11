"""The files of a cohort, and the name that each gives its graph."""

import re
from collections.abc import Iterable
from pathlib import Path

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.tables import listed, naming, tell
from decurve.tables.names import tidy
from decurve.tables.writing import format_suffix

_NO_GRAPH = re.compile(
    r"^(readme|licen[cs]e|changes|participants\.)"
    r"|\.(md|rst|json|log|ini|db|py|m|r|sh|ipynb|png|jpe?g|svg|pdf|html|docx)(\.[^.]+)?$",
    re.IGNORECASE,
)


def named_files(paths: Iterable[StrPath], skip: Iterable[StrPath | None] = ()) -> dict[str, Path]:
    """The given files, and those in the given folders, by their names without a suffix.

    Where the files lie in several folders, a name is `folder/file`. The files in `skip` are not
    graphs, and nor are a folder's hidden files, notes, scripts and pictures.
    """
    skipped = {Path(path).resolve() for path in skip if path is not None}
    listings = (_inside(path) if path.is_dir() else [path] for path in map(Path, paths))
    files = [file for listing in listings for file in listing if file.resolve() not in skipped]
    if not files:
        raise DecurveError("No file with a graph was given.")
    several = len({file.absolute().parent for file in files}) > 1
    found: dict[str, Path] = {}
    for file in files:
        stem = file.name[: file.name.lower().rindex(format_suffix(file))]
        name = tidy(f"{file.parent.resolve().name}/{stem}" if several else stem)
        if name in found:
            raise DecurveError(f"{found[name]} and {file} would both be named {name!r}.")
        found[name] = file
    return found


def _inside(folder: Path) -> list[Path]:
    """The files of a folder that may be graphs, with `sub2` before `sub10`."""
    with naming(folder):
        visible = [each for each in folder.iterdir() if not each.name.startswith((".", "~$"))]
        visible.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name))
        others = [each for each in visible if each.is_dir() or _NO_GRAPH.search(each.name)]
        if len(others) == len(visible):
            within = " To read the folders in it, name each." * any(map(Path.is_dir, others))
            raise DecurveError(f"The folder has no files with graphs.{within}")
        if others:
            tell(f"not read as graphs: {listed([each.name for each in others])}.")
    return [each for each in visible if each not in others]
