"""The heads of GPT-2 that park their attention on new words, and use it when the words repeat.

    python examples/gpt2_two_prompts.py

Needs the `pretrained` extra, and downloads the model.
"""

import decurve

FIRST_HALF = "Here: lamp river stone cloud music apple tiger glass paper night"
PROMPTS = [
    FIRST_HALF + " horse bread chair ocean smile train grass metal dance house",
    FIRST_HALF + " lamp river stone cloud music apple tiger glass paper night",
]

seen = decurve.inspect("openai-community/gpt2", PROMPTS, out="runs/gpt2")
print(seen.finding.headline)
heads = decurve.report.compare_heads(seen)
woken = heads.nsmallest(5, "parked_share_change")
print(
    woken[["depth", "head", "parked_share_change", "median_change"]].round(2).to_string(index=False)
)
print("Open", seen.report)
