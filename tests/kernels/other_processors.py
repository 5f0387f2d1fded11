"""Compile every kernel, at every width, to assembly for machines other than this one.

LLVM ends the whole process when it cannot, so the test runs this file as a program, with an
empty cache. It prints the widths of each kernel, and the helpers for wide integers that it calls.
"""

import json
import pkgutil
import re
import sys
from importlib import import_module

import networkx as nx
import numpy as np
import pandas as pd
import torch
from llvmlite import binding
from numba.core.codegen import CPUCodeLibrary
from numba.core.registry import CPUDispatcher
from torch_geometric.data import Data

import decurve
from decurve import kernels, nn
from decurve.geometry.method_choice import using

MACHINES = {
    "arm64-apple-darwin": "apple-m1",
    "aarch64-unknown-linux-gnu": "neoverse-n1",
    "x86_64-pc-windows-msvc": "x86-64-v3",
}
WEAKEST_WEIGHT = {64: 0.5, 256: 1e-12, 1024: 1e-90}


def call_every_kernel():
    graph = nx.barbell_graph(3, 0)
    for bits, weakest in WEAKEST_WEIGHT.items():
        weights = nx.to_numpy_array(graph)
        weights[2, 3] = weakest
        weights[3, 2] = 2 * weakest
        decurve.curvature(weights)
        nn.curvature(torch.tensor(weights, requires_grad=True)).nansum().backward()
        for method in ("on_graph", "hub_labels")[: 1 + (bits <= 256)]:
            with using(distances="search", wasserstein=method):
                decurve.curvature(weights)
    with using(distances="hub_labels", landmarks="sweeps"):
        decurve.curvature(np.random.default_rng(0).lognormal(size=(12, 12)))
    for kind in ("curc", "forman", "balanced_forman", "resistance", "cycle_bound"):
        decurve.curvature(graph, kind)
    decurve.curvature(nx.path_graph(3000), "resistance")
    decurve.geometry.ricci_flow(graph)
    decurve.rewire(nx.barbell_graph(4, 0), "sdrf")
    decurve.studies.surprise(nx.karate_club_graph(), nulls=20)
    decurve.studies.compare(pd.DataFrame(np.eye(5)), score=range(5), permutations=9)
    edges = torch.tensor(list(graph.to_directed().edges)).T
    for name in ("gpnn-pe", "grit"):
        model = nn.preset(name, in_channels=1, layers=2, width=8, heads=2, adjacency="rrwp:4+rings")
        model(Data(torch.tensor(np.ones((6, 1), "float32")), edges)).sum().backward()


def all_kernels():
    for found in pkgutil.walk_packages(kernels.__path__, "decurve.kernels."):
        for name, value in vars(import_module(found.name)).items():
            is_own = isinstance(value, CPUDispatcher) and value.py_func.__module__ == found.name
            if is_own and value.targetoptions.get("nogil"):
                yield name, value


def keep_portable_code():
    """Have numba keep each kernel's code as it is before this machine's back end rewrites it."""
    finalize = CPUCodeLibrary._finalize_final_module

    def copy_and_finalize(library):
        portable = library._final_module.clone()
        finalize(library)
        library._final_module = portable

    CPUCodeLibrary._finalize_final_module = copy_and_finalize


def assembly(compiled, triple):
    module = compiled.library._final_module.clone()
    machine = binding.Target.from_triple(triple).create_target_machine(MACHINES[triple], opt=1)
    module.triple, module.data_layout = triple, str(machine.target_data)
    return machine.emit_assembly(module)


def main():
    keep_portable_code()
    call_every_kernel()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    found = {}
    for name, kernel in all_kernels():
        widths, helpers = set(), set()
        for signature, compiled in kernel.overloads.items():
            widths.add(max(map(int, re.findall(r"wide(\d+)", str(signature))), default=64))
            for triple in MACHINES:
                print(name, triple, file=sys.stderr)
                text = assembly(compiled, triple)
                assert compiled.fndesc.llvm_func_name in text
                helpers |= set(re.findall(r"\b_?(__[a-z]+(?:ti|bitint|ei)[a-z]*\d?)\b", text))
        found[name] = {"widths": sorted(widths), "helpers": sorted(helpers)}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
