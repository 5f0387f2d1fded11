"""One way in for every kind of data set."""

import os
from pathlib import Path
from typing import Any

from decurve.data.dataset import Dataset, Task
from decurve.data.demo import read_demo
from decurve.data.formats import tu, zinc
from decurve.data.formats.folder import open_folder
from decurve.data.formats.pyg import read_pyg
from decurve.errors import DecurveError

_LAYOUTS = {
    "*_A.txt": tu.read_tu,
    "test_idx-1.txt": tu.read_tagged_folder,
    "train_graphs.jsonl*": zinc.read_zinc,
}


def load(source: Any, *, task: Task | None = None) -> Dataset:
    """Read a data set."""
    if not isinstance(source, str | os.PathLike):
        return read_pyg(source, task).dataset()
    if source == "demo":
        return read_demo().dataset()
    with open_folder(Path(source)) as folder:
        for marker, read in _LAYOUTS.items():
            if folder.find(marker):
                return read(folder).dataset()
    raise DecurveError(f"{source} holds no data set in a known layout.")
