"""The benchmarks that go by name, and their download."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from decurve.data.cache import cache_folder
from decurve.data.sources.archive import read_archive, save
from decurve.data.sources.benchmarks import citations, pickles, webkb
from decurve.data.sources.benchmarks.fetch import fetch
from decurve.data.sources.folder_or_zip import Folder, open_folder
from decurve.data.sources.source import TU_BENCHMARKS, Source
from decurve.data.sources.tu import read_tagged_folder, read_tu
from decurve.errors import DecurveError, unknown
from decurve.files import StrPath


class Benchmark(NamedTuple):
    """Where a benchmark's files are, how to read them, and where a copy lies under `$DATA`."""

    urls: tuple[str, ...]
    read: Callable[[Folder], Source]
    local: str | None = None


_DROPBOX = "https://www.dropbox.com/s/{}.zip?dl=1"
_PYG = "https://data.pyg.org/datasets/benchmarking-gnns/{}_v2.zip"
_TU = "https://www.chrsmrrs.com/graphkerneldatasets/{}.zip"
_ZINC_INDEX = (
    "https://raw.githubusercontent.com/graphdeeplearning/benchmarking-gnns/"
    "master/data/molecules/{}.index"
)
_DGCNN = "https://raw.githubusercontent.com/muhanzhang/pytorch_DGCNN/master/data/{}/{}"
_PLANETOID = "https://github.com/kimiyoung/planetoid/raw/master/data/ind.cora.{}"
_GEOM_GCN = "https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/master/{}"
_WITH_FOLDS = "MUTAG", "PTC", "NCI1", "PROTEINS", "ENZYMES", "IMDB-BINARY", "IMDB-MULTI", "COLLAB"
_superpixels = partial(pickles.read_gnn_benchmark, task="classification")
_block_models = partial(pickles.read_gnn_benchmark, task="node-classification")


def _with_folds(stem: str) -> Benchmark:
    folds = [f"10fold_idx/{part}_idx-{k}.txt" for part in ("train", "test") for k in range(1, 11)]
    urls = tuple(_DGCNN.format(stem, file) for file in (f"{stem}.txt", *folds))
    return Benchmark(urls, read_tagged_folder, f"tu_10fold/{stem}.zip")


def _web_pages(stem: str) -> Benchmark:
    files = [f"new_data/{stem}/{name}" for name in (webkb.NODES, webkb.EDGES)]
    files += [f"splits/{stem}_split_0.6_0.2_{k}.npz" for k in range(10)]
    return Benchmark(tuple(map(_GEOM_GCN.format, files)), webkb.read_webkb, f"nodes/{stem}")


BENCHMARKS = {
    "ZINC": Benchmark(
        (
            _DROPBOX.format("feo9qle74kg48gy/molecules"),
            *map(_ZINC_INDEX.format, ("train", "val", "test")),
        ),
        pickles.read_zinc_pickles,
        "zinc",
    ),
    **{name: Benchmark((_PYG.format(name),), _superpixels) for name in ("MNIST", "CIFAR10")},
    **{name: Benchmark((_PYG.format(name),), _block_models) for name in ("PATTERN", "CLUSTER")},
    "Peptides-func": Benchmark(
        (_DROPBOX.format("ycsq37q8sxs1ou8/peptidesfunc"),),
        partial(pickles.read_lrgb_peptides, task="multilabel"),
        "peptides",
    ),
    "Peptides-struct": Benchmark(
        (_DROPBOX.format("zgv4z8fcpmknhs8/peptidesstruct"),),
        partial(pickles.read_lrgb_peptides, task="regression"),
    ),
    **{name: Benchmark((_TU.format(name),), read_tu, f"tu/{name}.zip") for name in TU_BENCHMARKS},
    **{f"{name}-10fold": _with_folds(name.replace("-", "")) for name in _WITH_FOLDS},
    "Cora": Benchmark(
        tuple(map(_PLANETOID.format, citations.FILES)), citations.read_planetoid, "nodes/cora"
    ),
    **{name: _web_pages(name.lower()) for name in ("Cornell", "Texas", "Wisconsin")},
}
# The ExpGNN paper's names for two of them.
_ALIASES = {"ptc": "PTC_MR", "proteins-att": "PROTEINS_full"}


def benchmark_name(text: str) -> str | None:
    """The benchmark that is meant, in its own spelling."""
    return ({name.casefold(): name for name in BENCHMARKS} | _ALIASES).get(text.casefold())


def location(name: str, root: StrPath | None = None) -> Path:
    """The file that holds a benchmark once it is downloaded."""
    return Path(root or cache_folder() / "datasets") / f"{name}.npz"


def local_copy(name: str) -> Path | None:
    """The benchmark's files in the folder that the environment variable DATA names, if any."""
    folder, local = os.environ.get("DATA"), BENCHMARKS[name].local
    return path if folder and local and (path := Path(folder, local)).exists() else None


def download(name: str, root: StrPath | None = None, mirror: str | None = None) -> Path:
    """Fetch a benchmark, unless it is there already. `load` then finds it by its name.

    Args:
        name: A key of `BENCHMARKS`, in any case.
        root: The folder to keep it in; by default, `$DECURVE_HOME/datasets`.
        mirror: An https address or a folder that holds the original files under their own names.

    Returns:
        The benchmark's file, which appears only once the whole download has been read.

    Examples:
        >>> download("MUTAG").name  # doctest: +SKIP
        'MUTAG.npz'
    """
    if (known := benchmark_name(name)) is None:
        raise unknown("benchmark", name, BENCHMARKS)
    target = location(known, root)
    if target.exists():
        try:
            read_archive(target)
        except DecurveError as error:
            raise DecurveError(f"{error} Move it away to download {known} again.") from error
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{known}.", dir=target.parent) as scratch:
            files = [_obtain(url, mirror, Path(scratch)) for url in BENCHMARKS[known].urls]
            with open_folder(*files) as folder:
                source = replace(BENCHMARKS[known].read(folder), name=known)
    except OSError as error:
        raise DecurveError(f"Cannot write to {target.parent}: {error.strerror}.") from error
    save(source.dataset(), target)
    return target


def _obtain(url: str, mirror: str | None, scratch: Path) -> Path:
    name = urlsplit(url).path.rpartition("/")[2]
    if mirror is not None and "://" not in mirror:
        return Path(mirror) / name
    fetch(url if mirror is None else f"{mirror.rstrip('/')}/{name}", scratch / name)
    return scratch / name
