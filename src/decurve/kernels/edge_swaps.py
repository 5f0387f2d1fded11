"""Random swaps of edges that keep every node's degree."""

from decurve.arrays import Ints
from decurve.kernels.compile import lean_kernel


@lean_kernel
def swap_edges(start: Ints, owner: Ints, twin: Ints, other: Ints, proposals: Ints) -> None:
    """Turn edges a–b and c–d into a–d and c–b, unless that makes a loop or repeats an edge.

    An edge is two halves. Node v has the halves `start[v]` to `start[v + 1]`. Half h belongs to
    `owner[h]`, is joined to the half `twin[h]`, and leads to the node `other[h]`. Each row of
    `proposals` names the halves at a and at c. `twin` and `other` are changed in place.
    """
    for row in range(len(proposals)):
        at_a, at_c = proposals[row, 0], proposals[row, 1]
        a, b, c, d = owner[at_a], other[at_a], owner[at_c], other[at_c]
        if a == d or c == b:
            continue
        repeats = 0
        for half in range(start[a], start[a + 1]):
            repeats += other[half] == d
        if repeats:
            continue
        for half in range(start[c], start[c + 1]):
            repeats += other[half] == b
        if repeats:
            continue
        at_b, at_d = twin[at_a], twin[at_c]
        twin[at_a], twin[at_d], twin[at_c], twin[at_b] = at_d, at_a, at_b, at_c
        other[at_a], other[at_d], other[at_c], other[at_b] = d, a, b, c
