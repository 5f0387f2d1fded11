"""Measurements as small archives, one for each unit of work, so that measuring can resume."""

import zipfile
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from decurve.trace.folder import DAMAGE
from decurve.trace.measure_layers import Details, Measurement

_PART_BYTES = 1 << 20


class Part(NamedTuple):
    """Some layers of one graph at one step, and the archive that holds their measurements."""

    path: Path
    step: int
    graph: int
    layers: tuple[str, ...]


def layer_batches(sizes: dict[str, int]) -> Iterator[tuple[str, ...]]:
    """Runs of layers, small enough to hold many at once and large enough to be worth a task."""
    bundle: list[str] = []
    held = 0
    for layer, size in sizes.items():
        if bundle and held + size > _PART_BYTES:
            yield tuple(bundle)
            bundle, held = [], 0
        bundle.append(layer)
        held += size
    if bundle:
        yield tuple(bundle)


def archived(measurements: Sequence[Measurement]) -> bytes:
    """The archive of a part. The arrays of its k-th layer have names that end in `-k`.

    Those of the view without sinks begin with `sinkless-`.
    """
    arrays: dict[str, Any] = {}
    for k, each in enumerate(measurements):
        arrays[f"table-{k}"] = each.table
        arrays[f"popularity-{k}"] = each.popularity.astype(np.float32)
        for prefix, view in zip(("", "sinkless-"), each.views, strict=False):
            arrays |= {f"{prefix}{name}-{k}": array for name, array in _arrays_of(view).items()}
    return archive_of(**arrays)


def _arrays_of(view: Details) -> dict[str, Any]:
    single = np.finfo(np.float32)
    index = np.array([view.kappa.receiver, view.kappa.sender])
    counted = [
        [np.full(len(histogram.cells), series), histogram.cells, histogram.counts]
        for series, histogram in enumerate(view.histograms)
    ]
    arrays = {
        "index": index.astype(np.min_scalar_type(index.max(initial=0))),
        "values": view.kappa.values.clip(single.min, single.max).astype(np.float32),
        "nodes": view.node_values.clip(single.min, single.max).astype(np.float32),
        "histograms": np.hstack(counted).astype(np.int32),
    }
    is_all = (view.typical != np.isnan(view.kappa.values)).all()
    return arrays if is_all else arrays | {"typical": view.typical}


def archive_of(**arrays: Any) -> bytes:
    np.savez(buffer := BytesIO(), **arrays)
    return buffer.getvalue()


def is_sound(path: Path) -> bool:
    """Whether an archive is there, with every checksum right."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "table-0.npy" in archive.namelist() and archive.testzip() is None
    except (*DAMAGE, RuntimeError):  # A garbled header can claim encryption or a new compression.
        return False
