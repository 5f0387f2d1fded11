"""The exact solvers of transport problems: the dual and the primal network simplex.

The `dual` simplex works on a graph's own arcs. `forest` is its basis, `growth` and `heap` let it
cross large graphs quickly, and `wasserstein` and `gradient` set up the problems and read the
answers. The `primal` simplex works on a matrix of distances, which `dense_costs` or `twins` fills
in, and starts from the rough plan of `sinkhorn`. Both count in the integers of `kernels.wide`.
`warm_start` is a primal simplex for the Ricci flow, which keeps its plans from step to step.
"""
