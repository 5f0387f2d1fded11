"""Release 0.2.0 as a peer. Its source is taken from git, and runs in a process of its own."""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tarfile import TarFile
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from scipy import sparse

COMMIT = "327f914"
ROOT = Path(__file__).parents[2]
HOME = ROOT / "build" / COMMIT


def curvature(omega):
    """The CPU seconds that the release takes for all edges of a matrix, and its values."""
    if not HOME.exists():
        archive = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=ROOT)
        TarFile(fileobj=BytesIO(archive)).extractall(HOME, filter="data")
    with TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "omega.npz"), omega)
        environment = os.environ | {"PYTHONPATH": str(HOME / "src")}
        seconds = subprocess.check_output(
            [sys.executable, "-P", __file__], cwd=folder, env=environment
        )
        return float(seconds), np.load(Path(folder, "values.npy"))


def _answer():
    from numba.core.event import install_timer

    import decurve

    omega, loading = sparse.csr_array(sparse.load_npz("omega.npz")), []
    decurve.curvature([[0, 1], [1, 0]])
    with install_timer("numba:compiler_lock", loading.append):  # compiling does not count
        start = process_time()
        values = decurve.curvature(omega).values
        seconds = process_time() - start
    print(seconds - sum(loading))
    np.save("values.npy", values)


if __name__ == "__main__":
    _answer()
