from decurve.cli.output import show, table
from decurve.errors import require


def models() -> None:
    """List the models that `decurve train` can build.

    Example:
      decurve models

    The table says which pairs of nodes exchange messages in each model, and what it knows of each
    pair.
    """
    require("nn", "decurve models")

    from decurve.nn.adjacency.base import SCOPES
    from decurve.nn.models.taxonomy import REWIRINGS, taxonomy

    taxa = taxonomy() | {f"{name} (rewiring)": taxon for name, taxon in REWIRINGS.items()}
    ordered = sorted(taxa.items(), key=lambda item: (SCOPES.index(item[1].scope), item[1].dynamic))
    rows = [
        (
            name + "*" * taxon.feature_dependent,
            taxon.scope,
            "dynamic" if taxon.dynamic else "static",
            taxon.heads,
            taxon.adjacency,
        )
        for name, taxon in ordered
    ]
    show(
        table(["Model", "Pairs", "Layers", "Heads", "Adjacency function"], rows, numbers=[3]),
        "",
        "A static model has one propagation graph for all its layers, and a dynamic one does not.",
        "* marks a model whose propagation graphs depend on the node features.",
        "A rewiring changes the graph that a local model runs on: see decurve rewire --help.",
    )
