"""Where DistilBERT squeezes information between the tokens of a sentence.

    python examples/distilbert_sentence.py

Needs `transformers`, and downloads the model.
"""

from transformers import AutoModel, AutoTokenizer

import decurve

NAME = "distilbert/distilbert-base-uncased"
model, tokenizer = AutoModel.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
sentence = tokenizer("The keys that the man left on the table are gone.", return_tensors="pt")

for p in decurve.capture(model, **sentence):
    pairs = decurve.curvature(p).to_frame()
    worst = pairs.loc[pairs.curvature.idxmin()]
    print(
        f"{p.layer}: median {pairs.curvature.median():.2f}, "
        f"lowest {worst.curvature:.1f} where {worst.source!r} takes from {worst.target!r}"
    )
