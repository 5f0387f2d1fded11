"""The strong ties of a sentence in DistilBERT whose tokens otherwise listen to different ones.

    python examples/distilbert_sentence.py

Most heads park their attention on a few tokens, which would be in nearly every lowest pair. These
sinks are found and left out. Needs the `pretrained` extra, and downloads the model.
"""

from transformers import AutoModel, AutoTokenizer

import decurve

NAME = "distilbert/distilbert-base-uncased"
model, tokenizer = AutoModel.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
sentence = tokenizer("The keys that the man left on the table are gone.", return_tensors="pt")

layers = decurve.capture(model, **sentence)
sinks = decurve.attention.find_sinks(layers)
print(sinks.round(2).to_string(index=False))

for p in layers:
    pairs = decurve.curvature(p, exclude=p.nodes[sinks["position"]]).to_frame()
    worst = pairs.loc[pairs.curvature.idxmin()]
    print(
        f"{p.layer}: median {pairs.curvature.median():.2f}, "
        f"lowest {worst.curvature:.1f} where {worst.source!r} takes from {worst.target!r}"
    )
