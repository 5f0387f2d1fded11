"""From a table's cells to a graph, whether they come from a file or from a DataFrame.

`shapes` judges whether the cells are a matrix. `edge_list` and `weights` read an edge list.
"""
