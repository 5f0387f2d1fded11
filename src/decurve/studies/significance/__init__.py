"""Permutation tests of curvature: `compare` between graphs, and `surprise` against null graphs."""
