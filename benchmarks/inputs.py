"""The inputs that benchmarks share. Real data is read from the folder that DECURVE_SHARED names."""

import os
import pydoc_data.topics
import sys
from functools import cache
from pathlib import Path

import networkx as nx
from scipy.special import softmax

import decurve

DATA = Path(os.environ.get("DECURVE_SHARED") or sys.exit("Set DECURVE_SHARED."), "data")
NETWORKS = DATA / "networks"


def simple_network(name):
    """A file's network without directions, weights, loops, repeats or isolated nodes."""
    graph = decurve.read_graph(NETWORKS / name, weight=None, directed=False)
    ends = zip(graph.nodes[graph.source].tolist(), graph.nodes[graph.target].tolist(), strict=True)
    return nx.Graph((x, y) for x, y in ends if x != y)


def simple_matrix(name):
    """The same as a matrix."""
    return nx.to_scipy_sparse_array(simple_network(name), dtype=float)


def random_attention(rng, *shape, deviation=2.0):
    """Softmax matrices (..., n, n), whose logits are normal with this standard deviation."""
    return softmax(deviation * rng.standard_normal((*shape, shape[-1])), axis=-1)


def distilbert_attention(tokens, held_out=False):
    """The 72 heads of DistilBERT, (72, tokens, tokens), on a text that comes with Python."""
    topic = pydoc_data.topics.topics["execmodel" if held_out else "types"]
    return _distilbert(" ".join(topic.split()), tokens)


@cache
def _distilbert(text, tokens):
    import torch
    import transformers

    name = "distilbert/distilbert-base-uncased"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
    encode = transformers.AutoTokenizer.from_pretrained(name)
    inputs = encode(text, truncation=True, max_length=tokens, return_tensors="pt")
    with torch.no_grad():
        return torch.cat(model(**inputs, output_attentions=True).attentions).flatten(0, 1).numpy()
