"""What `decurve.diagnose` costs, beside steps of training and beside torch's own full Jacobian.

    python -m benchmarks.models.diagnosis

Times are CPU seconds on one thread. The peak of memory is that of the whole process so far.
"""

import resource
import sys
from time import process_time

import networkx as nx
import numpy as np
import torch
from torch_geometric.nn import GCN
from torch_geometric.utils import from_networkx

import decurve
from benchmarks.inputs import DATA
from benchmarks.timing import print_table


def seconds(work):
    start = process_time()
    result = work()
    return process_time() - start, result


def cases():
    """Each name, model and batch, and a forward pass."""
    club = from_networkx(nx.karate_club_graph())
    club.x, small = torch.randn(34, 16), GCN(16, 64, 3)
    yield "3-layer GCN, karate club", small, club, lambda x=club.x: small(x, club.edge_index)
    molecules = decurve.data.load("demo")
    demo = decurve.nn.preset("gpnn-pe", layers=4, width=32, heads=4, **molecules.shape)
    batch = molecules.graphs.batch(np.arange(32))
    yield "the demo's model, 32 molecules", demo, batch, lambda: demo(batch)
    cora, deep = decurve.data.load(DATA / "nodes/cora").graphs[0], GCN(1433, 64, 16, 7)
    yield "16-layer GCN, Cora", deep, cora, lambda: deep(cora.x, cora.edge_index)


def row(name, model, batch, forward):
    forward().sum().backward()  # Kernels are loaded once.
    step, _ = seconds(lambda: forward().sum().backward())
    ours, seen = seconds(lambda: decurve.diagnose(model, batch))
    peer = ""
    if seen.exact and batch.x.is_floating_point():
        full, _ = seconds(lambda: torch.autograd.functional.jacobian(forward, batch.x))
        peer = f"{ours / full:.1f}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return [name, f"{ours:.1f}", f"{ours / step:.0f}", peer, f"{megabytes:.0f}", seen.method]


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print_table(
        ["model", "seconds", "in steps of training", "over the full Jacobian", "MB", "influence"],
        [row(*case) for case in cases()],
    )
