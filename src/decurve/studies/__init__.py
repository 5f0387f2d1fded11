"""Studies of many graphs: cohorts, series in time, point clouds, and tests of significance."""

from decurve.studies.graph_tables import by_graph
from decurve.studies.graphs.cohort import cohort
from decurve.studies.graphs.correlations import correlations
from decurve.studies.graphs.edge_selection import select_edges
from decurve.studies.graphs.neighbours import nearest_neighbours
from decurve.studies.graphs.windows import windows
from decurve.studies.significance.comparison import Comparison, compare
from decurve.studies.significance.surprise import Surprise, surprise

__all__ = [
    "Comparison",
    "Surprise",
    "by_graph",
    "cohort",
    "compare",
    "correlations",
    "nearest_neighbours",
    "select_edges",
    "surprise",
    "windows",
]
