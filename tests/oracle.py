"""CURC in exact rational arithmetic, by textbook methods that share nothing with the package."""

from fractions import Fraction
from itertools import permutations, product

import numpy as np


def perron(walk):
    """Gauss-Jordan elimination on m (W − I) = 0, with Σ m = 1 for its last equation."""
    n = len(walk)
    rows = [[walk[u][v] - (u == v) for u in range(n)] + [0] for v in range(n - 1)]
    rows.append([Fraction(1)] * (n + 1))
    for i in range(n):
        pivot = next(j for j in range(i, n) if rows[j][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for j in range(n):
            if j != i:
                rows[j] = [a - rows[j][i] * b for a, b in zip(rows[j], rows[i], strict=True)]
    return [row[-1] for row in rows]


def wasserstein(supply, demand, d):
    """Successive shortest paths, by Bellman-Ford on the residual graph."""
    n = len(d)
    excess = [a - b for a, b in zip(supply, demand, strict=True)]
    arcs = [(u, v) for u, v in product(range(n), repeat=2) if excess[u] > 0 > excess[v]]
    flow = dict.fromkeys(arcs, 0)
    while any(excess):
        reach, before = {u: 0 for u in range(n) if excess[u] > 0}, {}
        residual = [(u, v, d[u][v]) for u, v in arcs]
        residual += [(v, u, -d[u][v]) for u, v in arcs if flow[u, v]]
        improved = True
        while improved:
            improved = False
            for u, v, cost in residual:
                if u in reach and (v not in reach or reach[u] + cost < reach[v]):
                    reach[v], before[v], improved = reach[u] + cost, u, True
        path = [min((v for v in range(n) if excess[v] < 0), key=reach.get)]
        while path[0] in before:
            path.insert(0, before[path[0]])
        forward = list(zip(path[::2], path[1::2], strict=True))
        backward = list(zip(path[2::2], path[1::2], strict=False))
        amount = min(excess[path[0]], -excess[path[-1]], *(flow[arc] for arc in backward))
        for arc in forward:
            flow[arc] += amount
        for arc in backward:
            flow[arc] -= amount
        excess[path[0]] -= amount
        excess[path[-1]] += amount
    return sum(mass * d[u][v] for (u, v), mass in flow.items())


def curc(weights, idleness=0, hops=False, epsilon=None, pairs=None, dtype=float):
    """κ (n, n) of a strongly connected graph, rounded once at the end unless `dtype` is object."""
    n = len(weights)
    omega = [[abs(Fraction(weights[u][v])) * (u != v) for v in range(n)] for u in range(n)]
    walk = [[value / sum(row) for value in row] for row in omega]
    m, p = perron(walk), Fraction(idleness)
    mu = [
        [(1 - p) * (walk[x][y] + m[y] / m[x] * walk[y][x]) / 2 + p * (x == y) for y in range(n)]
        for x in range(n)
    ]
    absent = 1 / Fraction(epsilon) if epsilon else Fraction(10) ** 400
    d = [[min(absent, 1 if hops else 1 / w) if w else absent for w in row] for row in omega]
    for via, u, v in product(range(n), repeat=3):
        d[u][v] = min(d[u][v], d[u][via] + d[via][v]) * (u != v)
    kappa = np.full((n, n), np.nan, dtype)
    for x, y in pairs or permutations(range(n), 2):
        kappa[x, y] = 1 - wasserstein(mu[x], mu[y], d) / d[x][y]
    return kappa


def assert_exact(found, expected):
    """The package's promise: within 1e-9 · max(1, |κ|), and NaN in the same places."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    scale = np.maximum(1, np.abs(np.nan_to_num(expected)))
    np.testing.assert_allclose(found / scale, expected / scale, rtol=0, atol=1e-9)
