"""What `decurve.inspect` gives."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from decurve.graph.picture import image_tag
from decurve.report.analysis.scene import lowest_of_heads
from decurve.report.inspection.tidy_tables import layer_table, pair_table
from decurve.report.page.run_page import write_report
from decurve.report.plots.closeups import plot_graph
from decurve.report.plots.notebook import Run
from decurve.tables import write_table


class Inspection(Run):
    """A model's attention on some texts or images. It is a `Run`, so every figure takes it.

    `Inspection(folder)` opens one again.

    Attributes:
        finding: what the model shows, in words and numbers.
        flow: a row for each head and input, as in `flow.csv`.
        pairs: a row for each solved pair, as `pair_table` describes it.
        whole_layers: a row for each layer and for the whole model, as `layer_table` describes it.
        report: the path of the HTML page.
    """

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pair_table(self)

    @cached_property
    def whole_layers(self) -> pd.DataFrame:
        return layer_table(self)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def lowest_pairs(self, count: int = 10) -> pd.DataFrame:
        """The lowest pair of each head that is not idle, for the `count` lowest of these heads.

        Where there are sinks, these are the pairs among the other nodes, and the column `sinkless`
        says that `weight` and `curvature` are those of the view without the sinks. Under Ollivier's
        curvature they are pairs of different words.
        """
        graphs = self.defined["graph"].unique().tolist()
        lowest = pd.concat(lowest_of_heads(self, self.steps[-1], graph) for graph in graphs)
        lowest = lowest.merge(self.flow.loc[~self.flow["idle"], ["graph", "layer", "head"]])
        pairs = self.pairs.drop(columns=["curvature", "in_sample"]).merge(lowest)
        sinkless = pairs.pop("sinkless_curvature").notna()
        weight = pairs.pop("sinkless_weight").where(sinkless, pairs["weight"])
        pairs = pairs.assign(weight=weight, sinkless=sinkless)
        return pairs.nsmallest(count, "curvature").reset_index(drop=True)

    def write(self) -> Self:
        """Write the report, `pairs.csv` and `layers.csv` into the folder."""
        write_report(self, self.report)
        # Pairs are kept to single precision, and the digits beyond it would be noise.
        single = dict.fromkeys(self.pairs.select_dtypes("float64"), np.float32)
        write_table(self.pairs.astype(single), self.folder / "pairs.csv")
        write_table(self.whole_layers, self.folder / "layers.csv")
        return self

    def _repr_html_(self) -> str:
        figure = Figure((8, 4.5), layout="constrained")
        plot_graph(self, ax=figure.add_subplot())
        return super()._repr_html_() + image_tag(figure, "The head with the lowest pair")
