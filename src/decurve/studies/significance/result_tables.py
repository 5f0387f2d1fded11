"""The tables of edges, nodes and whole graphs that every test of significance gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from decurve.graph import Changes

STATISTICS = ("mean", "median")
"""What is tested of a whole graph's curvature."""

LEVEL = 0.05
"""The corrected p-value up to which summaries and figures call a result significant."""


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """The results of the tests of the edges, of the nodes and of the whole graph.

    Attributes:
        edges: A row for each edge, with its `source` and `target`.
        nodes: A row for each `node`, for the mean curvature of its edges.
        graph: A row for each `statistic` of the whole graph: the mean and the median curvature.
        directed: If False, each row of `edges` holds for both orders of its nodes.
        kind: The kind of curvature.
        changes: What was done to the input before it was measured.
        draws: How many permutations or null graphs were drawn.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame
    graph: pd.DataFrame
    directed: bool
    kind: str
    changes: Changes
    draws: int

    @staticmethod
    def labelled(
        pairs: pd.DataFrame, nodes: pd.Index, tables: Sequence[pd.DataFrame]
    ) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The three tables, with the columns in front that say what each row is about."""
        fronts = pairs, pd.DataFrame({"node": nodes}), pd.DataFrame({"statistic": STATISTICS})
        edges, of_nodes, graph = (a.join(b) for a, b in zip(fronts, tables, strict=True))
        return edges, of_nodes, graph

    def __repr__(self) -> str:
        counts = (
            f"{(table.p_corrected <= LEVEL).sum():,} of {table.p.count():,} {name}"
            for name, table in [("edges", self.edges), ("nodes", self.nodes)]
        )
        return f"{type(self).__name__}({' and '.join(counts)} with a corrected p ≤ {LEVEL})"

    def _repr_html_(self) -> str:
        nodes = self.nodes.sort_values(["p_corrected", "p"]).head(10)
        tables = (table.to_html(index=False) for table in (self.graph, nodes))
        return f"<p>{escape(repr(self))}</p>{''.join(tables)}"
