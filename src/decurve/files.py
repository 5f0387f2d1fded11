"""Writes that happen whole or not at all, and that keep the permissions of what they replace."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

from decurve.errors import DecurveError
from decurve.progress import say

StrPath = str | os.PathLike[str]

# Windows replaces no file that is open. A script or a virus scanner lets go within these pauses.
_SECONDS_BETWEEN_TRIES = 0.01, 0.05, 0.2, 0.5


class FileInUse(DecurveError):
    """A file could not be replaced, so its new contents are in `kept`."""

    def __init__(self, path: StrPath, kept: Path) -> None:
        super().__init__(path, kept)
        self.path, self.kept = path, kept

    def __str__(self) -> str:
        return (
            f"Cannot replace {self.path}, which may be open in another program. "
            f"The result is in {self.kept}."
        )


def check_writable(path: StrPath) -> None:
    """Refuse a path that is a folder or a write-protected file, or whose folder is closed."""
    final = Path(path).resolve()
    folder = next(parent for parent in final.parents if os.access(parent, os.F_OK))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise DecurveError(f"Cannot write {path}: {folder} is not a folder that can be written to.")
    if final.is_dir():
        raise DecurveError(f"Cannot write {path}: it is a folder.")
    # The mode is read too, because os.access allows the superuser everything.
    if final.exists() and not (os.access(final, os.W_OK) and final.stat().st_mode & 0o222):
        raise DecurveError(
            f"Cannot write {path}: it is write-protected. Choose another name, or make it writable."
        )


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds.

    Raises:
        FileInUse: If another program holds `path`. What was written is then kept beside it.
    """
    final = Path(path).resolve()
    scratch = final.with_name(f".{uuid4().hex[:8]}.{final.name}")
    try:
        check_writable(path)
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            if replaces := final.exists():
                # What replaces a private file must be private while it is written, too.
                scratch.touch(stat.S_IRUSR | stat.S_IWUSR)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if replaces:
                _copy_permissions(final, scratch)
            if not _replace(final, scratch):
                raise FileInUse(path, scratch.rename(_free_name(final)))
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise DecurveError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def skipped_if_in_use() -> Iterator[None]:
    """Let long work go on where a file that it will write again is open in another program."""
    try:
        yield
    except FileInUse as held:
        held.kept.unlink()
        say(f"{held.path} is open in another program, so it is not up to date.")


def _replace(final: Path, scratch: Path) -> bool:
    for pause in (0, *_SECONDS_BETWEEN_TRIES):
        time.sleep(pause)
        with suppress(PermissionError):
            scratch.replace(final)
            return True
    return False


def _free_name(taken: Path) -> Path:
    """`edges-2.csv.gz` for `edges.csv.gz`, or the first such name that no file has."""
    stem, dot, suffixes = taken.name.partition(".")
    names = (taken.with_name(f"{stem}-{number}{dot}{suffixes}") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))


def _copy_permissions(old: Path, new: Path) -> None:
    """Copy the mode, and the group and owner as far as this user may set them."""
    with suppress(OSError, AttributeError):  # Windows has no chown
        os.chown(new, -1, old.stat().st_gid)
        os.chown(new, old.stat().st_uid, -1)
    with suppress(OSError):  # some file systems have no modes
        shutil.copymode(old, new)
