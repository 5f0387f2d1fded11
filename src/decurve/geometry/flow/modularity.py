"""Groups of nodes that raise the modularity, grown along the edges from the shortest up.

`share` is always ω/Σω, and `membership` gives each node its group's number.
"""

from collections import defaultdict, deque

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from decurve.arrays import Ints
from decurve.graph.csr import rows_of, with_data

_DECIMALS = 10  # of a length; equal ones must stay in order whatever their rounding errors
_ROUNDING = 1e-12


def modularity(omega: sparse.csr_array, membership: Ints, resolution: float = 1.0) -> float:
    """Σ_c [ω(c,c) / Σω − resolution · out(c) in(c) / (Σω)²] (Leicht and Newman 2008)."""
    share = omega.data / omega.data.sum()
    x, y = membership[rows_of(omega)], membership[omega.indices]
    leaving, entering = (np.bincount(end, share, len(membership)) for end in (x, y))
    return float(share[x == y].sum() - resolution * leaving @ entering)


def find_groups(omega: sparse.csr_array, lengths: sparse.csr_array, resolution: float) -> Ints:
    """Connected groups that neither `_join` nor `_move` can improve."""
    share = with_data(omega, omega.data / omega.data.sum())
    order = np.argsort(lengths.data.round(_DECIMALS), kind="stable")
    edges = np.c_[rows_of(lengths), lengths.indices][order]
    membership = np.arange(share.shape[0])
    while True:
        joined = _join(_contracted(share, membership), membership[edges], resolution)[membership]
        membership = _move(share, joined, resolution)
        if np.array_equal(membership, joined):
            return membership
        # A node that leaves may have held its group together.
        inside = with_data(
            share, share.data * (membership[rows_of(share)] == membership[share.indices])
        )
        membership = connected_components(inside > 0, directed=False)[1]


def _contracted(share: sparse.csr_array, membership: Ints) -> sparse.csr_array:
    count = membership.max() + 1
    ends = membership[rows_of(share)], membership[share.indices]
    return sparse.csr_array((share.data, ends), (count, count))


def _links(share: sparse.csr_array) -> list[dict[int, float]]:
    """[a][b] is the share of all weight that runs either way between a and another, b."""
    rows = (share + share.T).tolil()
    return [
        {b: amount for b, amount in zip(*row, strict=True) if b != a}
        for a, row in enumerate(zip(rows.rows, rows.data, strict=True))
    ]


def _join(share: sparse.csr_array, shortest_first: Ints, resolution: float) -> Ints:
    """Join groups along the edges, shortest first, unless that would lower the modularity."""
    leaving, entering = share.sum(axis=1).tolist(), share.sum(axis=0).tolist()
    between = _links(share)
    group_of, members = list(range(len(between))), {a: [a] for a in range(len(between))}

    def join(a: int, b: int) -> None:
        kept, gone = (a, b) if len(members[a]) >= len(members[b]) else (b, a)
        for node in members[gone]:
            group_of[node] = kept
        members[kept] += members.pop(gone)
        leaving[kept] += leaving[gone]
        entering[kept] += entering[gone]
        del between[kept][gone], between[gone][kept]
        for other, amount in between[gone].items():
            del between[other][gone]
            between[kept][other] = between[other][kept] = between[kept].get(other, 0) + amount

    edges, count = shortest_first, None
    # Groups that have grown since an edge was refused may now belong together.
    while count != len(members):
        count, ends = len(members), np.array(group_of)[edges]
        edges = edges[ends[:, 0] != ends[:, 1]]
        for x, y in zip(*edges.T.tolist(), strict=True):
            if (a := group_of[x]) != (b := group_of[y]):
                by_chance = resolution * (leaving[a] * entering[b] + leaving[b] * entering[a])
                if between[a][b] > by_chance * (1 + _ROUNDING):
                    join(a, b)
    return np.array(group_of)


def _move(share: sparse.csr_array, membership: Ints, resolution: float) -> Ints:
    """Move each node to the group that gains most, since one short edge may have misled it.

    Its ties there must be as strong as at home. By modularity alone, a small clique would draw a
    node out of a large one.
    """
    weights = np.c_[share.sum(axis=1), share.sum(axis=0)]
    leaving, entering = (np.bincount(membership, each).tolist() for each in weights.T)
    links, group_of, own = _links(share), membership.tolist(), weights.tolist()
    queue, waiting = deque(range(len(group_of))), set(range(len(group_of)))
    while queue:
        waiting.remove(node := queue.popleft())
        home, (out, into) = group_of[node], own[node]
        leaving[home] -= out
        entering[home] -= into
        ties = defaultdict(float, {home: 0.0})
        for other, amount in links[node].items():
            ties[group_of[other]] += amount
        gain = {
            each: amount - resolution * (out * entering[each] + into * leaving[each])
            for each, amount in ties.items()
            if amount >= ties[home] * (1 - _ROUNDING)
        }
        gain[home] += _ROUNDING * (1 + resolution) * (out + into)
        group_of[node] = best = max(gain, key=gain.__getitem__)
        leaving[best] += out
        entering[best] += into
        if best != home:
            affected = [other for other in links[node] if other not in waiting]
            queue.extend(affected)
            waiting.update(affected)
    return np.array(group_of)
