"""The questions about what weights mean, which are the same for every shape of file."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from decurve.errors import DecurveError

if TYPE_CHECKING:
    from decurve.graph import Graph

LENGTHS_UNSAID = ContextVar("lengths_unsaid", default=False)
"""Whether the command has the option --lengths, and the user has not given it."""

_LARGEST_Z = 4  # Fisher's z of a correlation of 0.9993


def ask_about_weights(data: Any, signs: str | None) -> None:
    """Stop at weights that may be lengths, and at signed correlations unless `signs` are chosen."""
    from decurve.graph import Graph, as_graph
    from decurve.graph.tabular.vocabulary import is_length_name

    if isinstance(data, Graph | dict):
        graphs: Any = [data] if isinstance(data, Graph) else data.values()
    else:
        matrices = data.reshape(-1, *data.shape[-2:]) if signs is None else ()
        graphs = (as_graph(matrix) for matrix in matrices if matrix.min() < 0)
    for graph in (each for each in graphs if each.weight is not None):
        name = graph.provenance.weight or graph.provenance.part
        if LENGTHS_UNSAID.get() and is_length_name(name):
            raise DecurveError(
                f"Are the weights from {graph.provenance.part or repr(name)} lengths? Pass "
                "--lengths weights if a larger one is further, or --lengths reciprocal if it is "
                "closer."
            )
        if signs is None and _holds_signed_correlations(graph):
            raise DecurveError(
                "The weights are correlations, and some are negative. Pass --signs positive to "
                "keep the positive ones, --signs negative to keep the negative ones, or --signs "
                "magnitude to count both by their size, which puts anticorrelated nodes close "
                "together."
            )


def _holds_signed_correlations(graph: "Graph") -> bool:
    """Whether the weights are symmetric, partly negative, and those of r or of Fisher's z."""
    from decurve.graph.arcs import arcs

    assert graph.weight is not None
    sizes = abs(others := graph.weight[graph.source != graph.target])
    if not (others < 0).any() or sizes.max() > _LARGEST_Z or (sizes < 1).mean() <= 0.5:
        return False
    omega = arcs(graph)[0]
    one_way = not omega.multiply(omega.T).nnz  # as a triangle of the matrix is
    return bool(one_way or abs(omega - omega.T).max() < 1e-6)
