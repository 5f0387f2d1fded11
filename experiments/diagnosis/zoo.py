"""Small trained models whose faults are known, to set and to test the thresholds of `diagnose`.

Each broken model was built to have its causes, and has a twin whose `cure` removes them and leaves
the task as it is. A plain deep stack counts as both over-smoothed and short of gradient, since its
cure mends both. A model and its twin are in the same half. The halves were fixed before any model
was diagnosed, and the thresholds come from the first half alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import networkx as nx
import torch
from networks import Network, trained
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
]
HELD_OUT = [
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
]
# fmt: on


def with_twins(cases: list[Case]) -> Iterator[Case]:
    for case in cases:
        yield case
        if case.cure:
            design = case.design | case.cure
            yield replace(case, name=f"{case.name}, cured", design=design, causes=(), cure={})
