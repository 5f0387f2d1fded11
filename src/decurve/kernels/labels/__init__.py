"""Transport on large sparse graphs, at distances that are read from labels on the nodes.

`search` makes the labels, with the help of `sweeps`. Around one hub, `columns` finds the nodes that
matter and `joining` reads their distances. `transport` solves each pair, and proves that no path
which the labels missed could have changed its cost.
"""
