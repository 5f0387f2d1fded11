"""The kernels compile for Apple silicon, ARM Linux and Windows, wherever the tests run."""

import json
import os
import subprocess
import sys
from pathlib import Path

# The kernels that take wide integers, and their widest. All others have 64 bits.
WIDEST = {
    "transport_costs": 1024,
    "add_derivatives": 1024,
    "add_landmarks": 256,
    "fill_labels": 256,
    "costs_from_hubs": 256,
}


def test_every_kernel_compiles_at_every_width_and_calls_no_helper_for_wide_integers(tmp_path):
    program = Path(__file__).with_name("other_processors.py")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, program], capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    kernels = json.loads(done.stdout)
    assert WIDEST.keys() < kernels.keys()
    for name, found in kernels.items():
        widths = [bits for bits in (64, 256, 1024) if bits <= WIDEST.get(name, 64)]
        assert found["widths"] == widths, f"call_every_kernel does not call {name} at each width"
        # Windows has no such functions as __floattidf, so a call of one could not be linked.
        assert not found["helpers"], name
