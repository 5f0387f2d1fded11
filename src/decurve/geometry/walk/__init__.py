"""The random walk on a graph: its Perron measure, mean transition kernel and spectral gap."""

from decurve.geometry.walk.perron_measure import perron, random_walk, stationary_measure
from decurve.geometry.walk.transition_kernel import mean_kernel, sparse_kernel

__all__ = ["mean_kernel", "perron", "random_walk", "sparse_kernel", "stationary_measure"]
