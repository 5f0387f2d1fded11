"""A report on a causal language model.

    python examples/distilgpt2_symmetrized.py

No token hears a later one, so no two tokens reach each other and curvature is undefined. With
`symmetrize`, the graph ω + ωᵀ is measured instead. Needs `transformers`, and downloads the model.
"""

from transformers import AutoModel, AutoTokenizer

import decurve

NAME = "distilbert/distilgpt2"
model, tokenizer = AutoModel.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
tokenizer.pad_token = tokenizer.eos_token
sentences = [
    "The keys that the man left on the table are gone.",
    "When Mary and John went to the shop, John gave a drink to",
    "Water flows downhill.",
]
batch = tokenizer(sentences, padding=True, return_tensors="pt")

probe = decurve.Probe(model, batch, out="runs/distilgpt2", symmetrize=True)
probe.record(step=0)
print(probe.measure().groupby("layer", sort=False)["median"].median().round(2).to_string())
print("Open", probe.report())
