"""Transport across an edge of an undirected graph whose edges are all of length 1.

Columns are the nodes around a hub, rows those around its neighbour, and sets of columns are bits.
`two_hops` finds the columns that are near each row, `max_flow` moves mass to them, and `edge_costs`
puts two such maximum flows together.
"""
