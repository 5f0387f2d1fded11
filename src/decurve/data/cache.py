"""Fields of graphs that are slow to compute, kept on disk as plain arrays and mapped into memory.

An entry is a folder that holds each field's rows as raw bytes and its `ptr`. Its `fields.json` has
their layout and a checksum, so that an entry which was damaged in any way is made again.
"""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from filelock import FileLock

from decurve.data.packed import Ragged, offsets
from decurve.progress import say

_FORMAT = 2
Fields = dict[str, Ragged]


def cache_folder() -> Path:
    """The folder of caches and downloads."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("DECURVE_HOME") or Path(base) / "decurve")


def join(parts: Iterable[Fields]) -> Fields:
    """The fields of consecutive runs of graphs, end to end."""
    runs = list(parts)
    return {name: Ragged.join([run[name] for run in runs]) for name in runs[0]}


def cached(key: str, compute: Callable[[], Iterable[Fields]]) -> Fields:
    """The result of `join(compute())`, which only one process computes, once for each key."""
    stamped = f"{_FORMAT} {version('decurve')} {key}"
    entry = cache_folder() / "cache" / hashlib.sha256(stamped.encode()).hexdigest()[:32]
    if (fields := _read(entry)) is not None:
        return fields
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if (fields := _read(entry)) is None:
                _write(entry, compute())
                fields = _read(entry)
    except OSError as error:
        say(f"Working without the cache in {entry.parent}: {error.strerror or error}.")
    return join(compute()) if fields is None else fields


def _read(entry: Path) -> Fields | None:
    """None if the entry is absent or damaged."""
    fields = {}
    try:
        record = json.loads((entry / "fields.json").read_bytes())
        if record["checksum"] != _checksum(entry, layout := record["layout"]):
            return None
        for number, (name, (dtype, row)) in enumerate(layout.items()):
            ptr = np.load(entry / f"{number}.ptr.npy")
            shape = (int(ptr[-1]), *row)
            # A file of no bytes cannot be mapped.
            rows = np.empty((0,), dtype)
            if all(shape):
                rows = np.memmap(entry / f"{number}.rows", dtype, "r", shape=shape)
            fields[name] = Ragged(np.asarray(rows).reshape(shape), ptr)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return fields


def _checksum(entry: Path, layout: dict[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(layout).encode())
    for number in range(len(layout)):
        for name in (f"{number}.ptr.npy", f"{number}.rows"):
            with (entry / name).open("rb") as file:
                while block := file.read(1 << 22):
                    checksum = zlib.crc32(block, checksum)
    return checksum


def _write(entry: Path, parts: Iterable[Fields]) -> None:
    """Stream the parts to disk; the entry appears whole or not at all. The lock must be held."""
    for leftover in entry.parent.glob(f"{entry.name}.*.partial"):
        shutil.rmtree(leftover)
    scratch = entry.with_suffix(f".{uuid4().hex[:8]}.partial")
    scratch.mkdir()
    try:
        layout, counts = {}, dict[str, list[int]]()
        for part in parts:
            for name, field in part.items():
                layout[name] = (field.values.dtype.str, field.values.shape[1:])
                counts.setdefault(name, []).extend(np.diff(field.ptr).tolist())
                with (scratch / f"{list(layout).index(name)}.rows").open("ab") as file:
                    file.write(field.values.tobytes())
        for number, name in enumerate(layout):
            np.save(scratch / f"{number}.ptr.npy", offsets(counts[name]))
        record = {"layout": layout, "checksum": _checksum(scratch, layout)}
        (scratch / "fields.json").write_text(json.dumps(record), encoding="utf-8")
        for path in scratch.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        shutil.rmtree(entry, ignore_errors=True)
        scratch.rename(entry)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
