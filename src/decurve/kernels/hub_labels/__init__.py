"""Transport on large sparse graphs, at distances that are read from hub labels.

A node's hub label lists its distances to a few other nodes. Two labels that share a node give the
length of a path. `pruned_dijkstra` makes the labels, with the help of `bellman_ford`. Around one
hub, `columns` finds the nodes that matter and `queries` reads their distances. `costs` solves each
pair, and proves that no path which the labels missed could have changed its cost.
"""
