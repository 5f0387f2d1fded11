"""The subset with the least boundary for its volume, by repeated minimum cuts."""

from fractions import Fraction

import numpy as np
from scipy import sparse

from decurve.arrays import Ints
from decurve.progress import track


def least_ratio(weights: sparse.csr_array, nodes: Ints) -> tuple[float, Ints]:
    """The least cut(Ω)/volume(Ω) over non-empty Ω within `nodes`, and the largest Ω that has it.

    `weights` is symmetric, and a node's volume is its row sum. This is Dinkelbach's iteration:
    given the ratio λ of the present set, a minimum cut finds the subset that minimises
    cut − λ·volume, which is either better or the same set. Volumes may differ by more than a float
    can resolve, so all of it is done in whole numbers.
    """
    import networkx as nx

    rows = weights[nodes].tocoo()
    ratios = [value.as_integer_ratio() for value in rows.data.tolist()]
    unit = max(denominator for _, denominator in ratios)
    amounts = [numerator * (unit // denominator) for numerator, denominator in ratios]
    arcs = list(zip(nodes[rows.row].tolist(), rows.col.tolist(), amounts, strict=True))
    inside = set(nodes.tolist())
    with track("Minimum cuts", len(nodes)) as task:
        while True:
            arcs = [(y, z, amount) for y, z, amount in arcs if y in inside]
            volume, cut = dict.fromkeys(inside, 0), dict.fromkeys(inside, 0)
            for y, z, amount in arcs:
                volume[y] += amount
                cut[y] += amount * (z not in inside)
            ratio = Fraction(sum(cut.values()), sum(volume.values()))
            p, q = ratio.as_integer_ratio()
            network = nx.DiGraph()
            network.add_nodes_from(["kept", "dropped"])
            network.add_weighted_edges_from((y, z, q * w) for y, z, w in arcs if z in inside)
            for y in inside:
                gain = p * volume[y] - q * cut[y]
                network.add_edge(*(("kept", y) if gain > 0 else (y, "dropped")), weight=abs(gain))
            # NetworkX puts on the side of "dropped" only the nodes that have to be there.
            dropped = nx.minimum_cut(network, "kept", "dropped", capacity="weight")[1][1] & inside
            if not dropped:
                return float(ratio), np.array(sorted(inside))
            inside -= dropped
            task.advance(len(dropped))
