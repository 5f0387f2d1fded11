"""Sets of nodes, such as the systems of a brain atlas, whose mean is tested like a node."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from decurve.arrays import Floats
from decurve.errors import DecurveError
from decurve.studies.significance.design import GroupLabels
from decurve.tables.names import listed


@dataclass(frozen=True, eq=False)
class Systems:
    """The system of each node, which may be missing, and the systems in their order."""

    of_nodes: pd.Series
    names: pd.Index

    @classmethod
    def of(cls, nodes: pd.Index, systems: GroupLabels | None) -> "Systems":
        """From a dict or a Series by the nodes' names, or a list in their order."""
        given = pd.Series({} if systems is None else systems, dtype=object)
        if systems is not None and not hasattr(systems, "keys"):
            if len(given) != len(nodes):
                raise DecurveError(f"There are {len(nodes):,} nodes, but {len(given):,} systems.")
            given.index = nodes
        if len(twice := given.index[given.index.duplicated()].tolist()):
            raise DecurveError(f"The system of {twice[0]!r} is given twice.")
        if len(strangers := given.index.difference(nodes, sort=False).tolist()):
            raise DecurveError(
                f"A system is given for {listed(strangers)}, but the nodes are "
                f"{listed(nodes.tolist())}."
            )
        given = given.mask(given == "")
        return cls(given.reindex(nodes), pd.Index(given.dropna().unique()))

    def means(self, values: Floats) -> Floats:
        """From (..., nodes) to (..., systems): the mean over the nodes that have a value."""
        members = np.equal.outer(self.names.get_indexer(self.of_nodes), range(len(self.names)))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nan_to_num(values) @ members / (1.0 * ~np.isnan(values) @ members))
