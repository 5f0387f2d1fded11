"""The curvatures and the cheaper measures of every head, on the texts of `effects.py`.

python experiments/ablation/predictors.py runs/ablation
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from effects import MODELS, load, table_path

import decurve
from decurve.attention import contraction, find_sinks
from decurve.geometry.walk.spectrum import spectral_gap
from decurve.progress import track
from decurve.trace import simple_measures
from decurve.trace.heads import Heads


def medians(matrices):
    return np.nanmedian(matrices, axis=(1, 2))


def measures(layer, sinks):
    """A row for each head of one layer on one text."""
    heads, without = Heads.of(replace(layer, values=None)), layer.nodes[sinks]
    found = {
        "entropy": simple_measures.attention_entropy(heads),
        "sink share": simple_measures.sink_excess(heads).sum(axis=1),
        "spectral gap": spectral_gap(heads.arcs(symmetrize=True), layer.num_nodes),
        "output norm": np.linalg.norm(layer.weights @ layer.values, axis=-1).mean(axis=1),
        "contraction": medians(contraction(layer)),
    }
    for name, options in {
        "Ollivier": {"kind": "ollivier"},
        "Ollivier without sinks": {"kind": "ollivier", "exclude": without},
        "symmetrised CURC": {"symmetrize": True},
    }.items():
        found[name] = medians(decurve.curvature(layer, **options).to_matrix())
    return pd.DataFrame(found).rename_axis("head").reset_index()


def predictors(name):
    """A row for each text and head."""
    model, ids = load(name)
    found = decurve.capture(model.base_model, input_ids=ids)
    sinks, depths = find_sinks(found), found.layers
    with track(name, len(found)) as bar:
        for layer in found:
            table = measures(layer, sinks.loc[sinks["graph"] == layer.graph, "position"])
            yield table.assign(graph=layer.graph, depth=depths.index(layer.layer))
            bar.advance()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in MODELS:
        pd.concat(predictors(name)).to_csv(table_path(sys.argv[1], name, "predictors"), index=False)
