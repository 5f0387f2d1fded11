"""A graph as plain data that tests can compare."""


def records(graph):
    """Sorted (source, target, weight) by name; an undirected edge has its ends in order."""
    names = graph.nodes.tolist()
    weights = [None] * graph.num_edges if graph.weight is None else graph.weight.tolist()
    ends = ((names[x], names[y]) for x, y in zip(graph.source, graph.target, strict=True))
    ordered = ends if graph.directed else (sorted(pair, key=str) for pair in ends)
    return sorted(((*pair, weight) for pair, weight in zip(ordered, weights, strict=True)), key=str)
