import csv
import runpy
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from torch_geometric.utils import to_networkx

from decurve.data import BENCHMARKS, load
from decurve.train.sweeps.grid import expand

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize("file", sorted(EXPERIMENTS.glob("*.toml")), ids=lambda file: file.stem)
def test_a_committed_table_has_the_runs_of_its_config(file):
    jobs = expand(file, None)
    assert all(job.config.data.path in (*BENCHMARKS, "demo") for job in jobs)
    if len(jobs) > 1:
        with (EXPERIMENTS / "results" / f"{file.stem}.csv").open(encoding="utf-8-sig") as table:
            done = [
                row["setting"] for row in csv.DictReader(table) for _ in range(int(row["runs"]))
            ]
        assert done == [job.setting for job in jobs]


@pytest.mark.filterwarnings("ignore:The hashes produced")
def test_the_wl_kernel_counts_the_subtrees_that_networkx_hashes(shared):
    dataset, counts = load(shared / "data/tu/MUTAG.zip"), []
    *_, kernel = runpy.run_path(str(EXPERIMENTS / "wl_kernel.py"))["kernels"](dataset, 3)
    for graph in dataset.graphs[:12]:
        hashes = nx.weisfeiler_lehman_subgraph_hashes(
            to_networkx(graph, ["x"], to_undirected=True), None, "x", 3, include_initial_labels=True
        )
        counts.append(Counter(each for node in hashes.values() for each in enumerate(node)))
    expected = [[sum(a[key] * b[key] for key in a) for b in counts] for a in counts]
    assert kernel[:12, :12].tolist() == expected
