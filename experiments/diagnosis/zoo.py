"""Small trained models whose faults are known, to set and to test the thresholds of `diagnose`.

Each broken model was built to have its causes, and has a twin whose `cure` removes them and leaves
the task as it is. A plain deep stack counts as both over-smoothed and short of gradient, since its
cure mends both. A model and its twin are in the same part. No rule or threshold was chosen
on a model of the second part.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import networkx as nx
import torch
from networks import Network, trained
from networkx import convert_node_labels_to_integers as indexed
from tasks import Task, communities, cora, majority, matching, molecules, transfer
from torch.nn import ReLU, Sigmoid, Tanh

SMOOTHING, VANISHING = "over-smoothing", "vanishing gradient"
REACH, SQUASHING = "out of reach", "over-squashing"

TASKS: dict[str, tuple[Callable[[], Task], int]] = {
    "communities": (lambda: communities(0), 2),
    "three communities": (lambda: communities(1, groups=3, size=120), 2),
    "five communities": (lambda: communities(2, groups=5, size=100), 2),
    "Cora": (cora, 2),
    "molecules": (molecules, 2),
    "bare ring of 10": (lambda: transfer(nx.cycle_graph(10), 5, decoys=False), 5),
    "bare ring of 14": (lambda: transfer(nx.cycle_graph(14), 7, decoys=False), 7),
    "ring of 8": (lambda: transfer(nx.cycle_graph(8), 4), 4),
    "ring of 10": (lambda: transfer(nx.cycle_graph(10), 5), 5),
    "ring of 12": (lambda: transfer(nx.cycle_graph(12), 6), 6),
    "barbell": (lambda: transfer(nx.barbell_graph(10, 0), 19), 3),
    "long barbell": (lambda: transfer(nx.barbell_graph(8, 1), 16), 4),
    "ternary tree": (lambda: transfer(nx.balanced_tree(3, 3), 39), 3),
    "majority": (lambda: majority(nx.balanced_tree(6, 2), 36), 2),
    "matching 4": (lambda: matching(nx.balanced_tree(2, 2), 4), 2),
    "matching 8": (lambda: matching(nx.balanced_tree(2, 3), 8), 3),
    "matching 9": (lambda: matching(nx.balanced_tree(3, 2), 9), 2),
    "two communities": (lambda: communities(3, groups=2, size=150), 2),
    "six communities": (lambda: communities(4, groups=6, size=70), 2),
    "small communities": (lambda: communities(5, size=60), 2),
    "bare path": (lambda: transfer(nx.path_graph(7), 6, decoys=False), 6),
    "bare ring of 12": (lambda: transfer(nx.cycle_graph(12), 6, decoys=False), 6),
    "grid": (lambda: transfer(indexed(nx.grid_2d_graph(3, 4)), 11), 5),
    "lollipop": (lambda: transfer(nx.lollipop_graph(8, 3), 10), 4),
    "ring of cliques": (lambda: transfer(nx.ring_of_cliques(4, 5), 12), 4),
    "small barbell": (lambda: transfer(nx.barbell_graph(7, 0), 13), 3),
    "binary tree": (lambda: transfer(nx.balanced_tree(2, 4), 30), 4),
    "wide tree": (lambda: transfer(nx.balanced_tree(5, 2), 30), 2),
    "deep majority": (lambda: majority(nx.balanced_tree(3, 3), 27), 3),
    "matching 6": (lambda: matching(nx.full_rary_tree(2, 13), 6), 3),
    "matching 12": (lambda: matching(nx.full_rary_tree(4, 17), 12), 2),
    "other communities": (lambda: communities(6, groups=3, size=90), 2),
    "large communities": (lambda: communities(7, groups=4, size=100), 2),
    "bare ring of 8": (lambda: transfer(nx.cycle_graph(8), 4, decoys=False), 4),
    "ladder": (lambda: transfer(nx.ladder_graph(5), 9), 5),
    "short lollipop": (lambda: transfer(nx.lollipop_graph(6, 2), 7), 3),
    "caves": (lambda: transfer(nx.barbell_graph(6, 2), 13), 5),
    "quaternary tree": (lambda: transfer(nx.balanced_tree(4, 2), 20), 2),
    "matching 5": (lambda: matching(nx.full_rary_tree(3, 9), 5), 2),
}
"""How to make each task, and the hops that it needs."""


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    design: dict
    causes: tuple[str, ...] = ()
    cure: dict = field(default_factory=dict)

    def load(self, cache: Path) -> tuple[Network, Task, float]:
        """The trained model, its task and its score. It is trained only once."""
        task, path = TASKS[self.task][0](), cache / f"{self.task}, {self.name}.pt"
        if not path.exists():
            model, score = trained(task, **self.design)
            torch.save((model.state_dict(), score), path)
        weights, score = torch.load(path)
        model = Network(task, **{key: v for key, v in self.design.items() if key != "lr"})
        model.load_state_dict(weights)
        return model.eval(), task, score


DEEP, STEADY = (SMOOTHING, VANISHING), {"norm": True, "residual": True}
NARROW = {"width": 16, "lr": 0.01}
GPS, TANH = {"conv": "gps"}, {"activation": Tanh}
# fmt: off
FOR_THRESHOLDS = [
    Case("64 hops", "communities", {"hops": 64}, (SMOOTHING,), {"restart": 0.2}),
    Case("GCN 20", "communities", {"layers": 20}, DEEP, STEADY),
    Case("GCN 12", "Cora", {"layers": 12, **NARROW}, DEEP, STEADY),
    Case("small gain", "communities", {"layers": 4, "gain": 0.01, "activation": Tanh},
         (VANISHING,), {"gain": 1.0}),
    Case("sigmoid head", "molecules", {"after": 8, "activation": Sigmoid},
         (VANISHING,), {"activation": Tanh}),
    Case("sigmoid GCN 7", "communities", {"layers": 7, "activation": Sigmoid},
         (VANISHING,), {"activation": Tanh}),
    Case("GIN 3", "bare ring of 10", {"conv": "gin", "layers": 3, "norm": True},
         (REACH,), {"layers": 5}),
    Case("GAT 1", "matching 4", {"conv": "gat", "layers": 1, "residual": True},
         (REACH,), {"layers": 3}),
    Case("GCN 3", "barbell", {"layers": 3}, (SQUASHING,), {"conv": "gat"}),
    Case("GIN 3", "barbell", {"conv": "gin", "layers": 3, "norm": True},
         (SQUASHING,), {"conv": "max"}),
    Case("GCN 5", "ring of 10", {"layers": 5}, (SQUASHING,), {"conv": "max"}),
    Case("GCN 3", "matching 8", {"layers": 3}, (SQUASHING,), {"conv": "gps"}),
    Case("GCN 2", "communities", {}),
    Case("GCN 2", "Cora", NARROW),
    Case("GCNII 24", "Cora", {"conv": "gcnii", "layers": 24, **NARROW}),
    Case("jumping GCN 16", "communities", {"layers": 16, "jump": True}),
    Case("SAGE 2", "majority", {"conv": "sage"}),
    Case("GIN 3", "molecules", {"conv": "gin", "layers": 3}),
    Case("GPS 3", "molecules", {"conv": "gps", "layers": 3}),
    Case("residual GCN 5", "bare ring of 10", {"layers": 5, **STEADY}),
    Case("48 hops", "three communities", {"conv": "gat", "hops": 48},
         (SMOOTHING,), {"restart": 0.1}),
    Case("80 hops", "five communities", {"conv": "sage", "hops": 80},
         (SMOOTHING,), {"hops": 4}),
    Case("GAT 18", "three communities", {"conv": "gat", "layers": 18}, DEEP, STEADY),
    Case("GCN 16", "Cora", {"layers": 16, **NARROW}, DEEP, {"conv": "gcnii"}),
    Case("small gain", "five communities", {"layers": 3, "gain": 0.002, "activation": Tanh},
         (VANISHING,), {"gain": 1.0}),
    Case("sigmoid encoder", "three communities", {"before": 8, "activation": Sigmoid},
         (VANISHING,), {"activation": Tanh}),
    Case("sigmoid SAGE 6", "five communities", {"conv": "sage", "layers": 6, "activation": Sigmoid},
         (VANISHING,), {"activation": ReLU}),
    Case("SAGE 4", "bare ring of 14", {"conv": "sage", "layers": 4, "norm": True},
         (REACH,), {"layers": 7}),
    Case("max 3", "ring of 8", {"conv": "max", "layers": 3}, (REACH,), {"layers": 4}),
    Case("transformer 2", "ternary tree", {"conv": "transformer", "layers": 2},
         (REACH,), {"layers": 3}),
    Case("SAGE 4", "long barbell", {"conv": "sage", "layers": 4}, (SQUASHING,), {"conv": "gps"}),
    Case("GCN 3", "ternary tree", {"layers": 3}, (SQUASHING,), {"conv": "gps"}),
    Case("SAGE 6", "ring of 12", {"conv": "sage", "layers": 6}, (SQUASHING,), {"conv": "gps"}),
    Case("GCN 3", "matching 9", {"layers": 3}, (SQUASHING,), {"conv": "gps"}),
    Case("GAT 2", "Cora", {"conv": "gat", **NARROW}),
    Case("SAGE 3", "five communities", {"conv": "sage", "layers": 3}),
    Case("residual GCN 8", "molecules", {"layers": 8, "residual": True}),
    Case("transformer 4", "molecules", {"conv": "transformer", "layers": 4}),
    Case("40 hops", "two communities", {"hops": 40}, (SMOOTHING,), {"restart": 0.15}),
    Case("72 hops", "six communities", {"conv": "gin", "hops": 72}, (SMOOTHING,), {"hops": 3}),
    Case("56 hops", "small communities", {"conv": "transformer", "hops": 56},
         (SMOOTHING,), {"restart": 0.2}),
    Case("100 hops", "six communities", {"hops": 100, **TANH}, (SMOOTHING,), {"restart": 0.1}),
    Case("GCN 14", "six communities", {"layers": 14}, DEEP, STEADY),
    Case("SAGE 16", "small communities", {"conv": "sage", "layers": 16}, DEEP, STEADY),
    Case("GIN 12", "two communities", {"conv": "gin", "layers": 12}, DEEP, {"layers": 2}),
    Case("GCN 24", "Cora", {"layers": 24, **NARROW}, DEEP, {"conv": "gcnii", "layers": 20}),
    Case("GAT 10", "Cora", {"conv": "gat", "layers": 10, **NARROW}, DEEP, STEADY),
    Case("small gain", "six communities", {"layers": 5, "gain": 0.02, **TANH},
         (VANISHING,), {"gain": 1.0}),
    Case("small gain", "two communities", {"layers": 4, "gain": 0.003},
         (VANISHING,), {"gain": 1.0}),
    Case("sigmoid head", "small communities", {"after": 6, "activation": Sigmoid},
         (VANISHING,), {"after": 0, **TANH}),
    Case("sigmoid encoder", "molecules", {"conv": "sage", "before": 10, "activation": Sigmoid},
         (VANISHING,), {"before": 0, "activation": ReLU}),
    Case("sigmoid GAT 8", "two communities", {"conv": "gat", "layers": 8, "activation": Sigmoid},
         (VANISHING,), TANH),
    Case("GIN 4", "bare path", {"conv": "gin", "layers": 4, "norm": True}, (REACH,), {"layers": 6}),
    Case("SAGE 5", "bare ring of 12", {"conv": "sage", "layers": 5, "norm": True},
         (REACH,), {"layers": 6}),
    Case("max 2", "small barbell", {"conv": "max"}, (REACH,), {"layers": 3}),
    Case("GAT 1", "wide tree", {"conv": "gat", "layers": 1}, (REACH,), {"layers": 2}),
    Case("GCN 2", "deep majority", {}, (REACH,), {"layers": 3}),
    Case("GCN 5", "grid", {"layers": 5}, (SQUASHING,), GPS),
    Case("GCN 4", "lollipop", {"layers": 4}, (SQUASHING,), GPS),
    Case("SAGE 4", "ring of cliques", {"conv": "sage", "layers": 4}, (SQUASHING,), GPS),
    Case("SAGE 3", "small barbell", {"conv": "sage", "layers": 3}, (SQUASHING,), GPS),
    Case("GCN 4", "binary tree", {"layers": 4}, (SQUASHING,), GPS),
    Case("SAGE 3", "matching 6", {"conv": "sage", "layers": 3}, (SQUASHING,), GPS),
    Case("GIN 2", "matching 12", {"conv": "gin"}, (SQUASHING,), GPS),
    Case("SAGE 2", "Cora", {"conv": "sage", **NARROW}),
    Case("APPNP", "Cora", {"hops": 10, "restart": 0.1, **NARROW}),
    Case("GAT 3", "two communities", {"conv": "gat", "layers": 3}),
    Case("max 2", "two communities", {"conv": "max"}),
    Case("jumping GAT 12", "small communities", {"conv": "gat", "layers": 12, "jump": True}),
    Case("GCNII 8", "two communities", {"conv": "gcnii", "layers": 8}),
    Case("GIN 2", "six communities", {"conv": "gin", "norm": True}),
    Case("GAT 4", "molecules", {"conv": "gat", "layers": 4, "residual": True}),
    Case("max 3", "molecules", {"conv": "max", "layers": 3}),
    Case("jumping GIN 5", "molecules", {"conv": "gin", "layers": 5, "jump": True}),
    Case("SAGE 3", "deep majority", {"conv": "sage", "layers": 3}),
    Case("max 2", "wide tree", {"conv": "max"}),
]
HELD_OUT = [
    Case("36 hops", "other communities", {"conv": "sage", "hops": 36},
         (SMOOTHING,), {"restart": 0.2}),
    Case("50 hops", "large communities", {"hops": 50}, (SMOOTHING,), {"hops": 2}),
    Case("GCN 16", "other communities", {"layers": 16}, DEEP, STEADY),
    Case("GAT 14", "large communities", {"conv": "gat", "layers": 14}, DEEP, STEADY),
    Case("small gain", "large communities", {"layers": 6, "gain": 0.05, **TANH},
         (VANISHING,), {"gain": 1.0}),
    Case("sigmoid head", "other communities", {"after": 9, "activation": Sigmoid},
         (VANISHING,), {"after": 0, **TANH}),
    Case("sigmoid GCN 5", "large communities", {"layers": 5, "activation": Sigmoid},
         (VANISHING,), TANH),
    Case("GIN 3", "bare ring of 8", {"conv": "gin", "layers": 3, "norm": True},
         (REACH,), {"layers": 4}),
    Case("max 2", "short lollipop", {"conv": "max"}, (REACH,), {"layers": 3}),
    Case("transformer 1", "quaternary tree", {"conv": "transformer", "layers": 1},
         (REACH,), {"layers": 2}),
    Case("GCN 5", "ladder", {"layers": 5}, (SQUASHING,), GPS),
    Case("SAGE 5", "caves", {"conv": "sage", "layers": 5}, (SQUASHING,), GPS),
    Case("GCN 2", "matching 5", {}, (SQUASHING,), GPS),
    Case("GCNII 12", "Cora", {"conv": "gcnii", "layers": 12, **NARROW}),
    Case("GAT 4", "other communities", {"conv": "gat", "layers": 4, "residual": True}),
    Case("SAGE 2", "molecules", {"conv": "sage"}),
    Case("GCN 4", "molecules", {"layers": 4, "residual": True}),
]
# fmt: on


def with_twins(cases: list[Case]) -> Iterator[Case]:
    for case in cases:
        yield case
        if case.cure:
            design = case.design | case.cure
            yield replace(case, name=f"{case.name}, cured", design=design, causes=(), cure={})
