"""Real language models: their sinks, and the guarantees of Ollivier's curvature."""

from pathlib import Path

import numpy as np
import pytest
import torch

import decurve
from decurve.attention import contraction, find_sinks

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.download

TEXTS = Path(__file__).parents[2] / "experiments/ablation/texts.txt"
TEXT = " ".join(TEXTS.read_text("utf-8").splitlines())
GPT2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"


def captured(model, tokens):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.name_or_path)
    return decurve.capture(
        model, tokenizer(TEXT, truncation=True, max_length=tokens, return_tensors="pt")
    )


def test_on_gpt2_the_bound_holds_and_later_tokens_change_nothing():
    model = transformers.AutoModel.from_pretrained(GPT2).double()
    for short, long in zip(captured(model, 16), captured(model, 32), strict=True):
        early, late = (decurve.curvature(p, "ollivier").to_matrix() for p in (short, long))
        np.testing.assert_allclose(early, late[:, :16, :16], atol=1e-8)
        assert np.nanmin(contraction(long) - late) > -1e-9


@pytest.mark.parametrize(("name", "sinks"), [(GPT2, {"The"}), (BERT, {"[CLS]", "[SEP]"})])
def test_sinks_are_found_and_no_other_token_takes_their_place(tmp_path, name, sinks):
    seen = decurve.inspect(name, TEXT, tokens=40, out=tmp_path)
    found = find_sinks(decurve.trace.read_step(tmp_path, 0))
    assert sinks <= set(found["name"].str.strip()) <= sinks | {".", ","}
    lowest = seen.lowest_pairs(144)
    counts = lowest[["receiver", "sender"]].stack().value_counts()
    assert not counts.index.isin(found["position"]).any()
    assert counts.max() < len(lowest) / 2


def test_berts_class_token_is_a_sink_of_a_very_short_text_too():
    found = find_sinks(captured(transformers.AutoModel.from_pretrained(BERT), 6))
    assert found["position"].tolist() == [0, 5]


def test_gpt2_has_structure_on_prose_and_none_on_random_tokens(tmp_path):
    model = transformers.AutoModel.from_pretrained(GPT2)
    texts = transformers.AutoTokenizer.from_pretrained(GPT2)(TEXTS.read_text("utf-8").splitlines())
    prose = torch.tensor([ids[:32] for ids in texts.input_ids if len(ids) >= 32][:4])
    noise = torch.randint(50256, prose.shape, generator=torch.Generator().manual_seed(0))
    for name, ids in {"prose": prose, "noise": noise}.items():
        decurve.trace.write_step(tmp_path / name, 0, decurve.capture(model, input_ids=ids))
        finding = decurve.report.findings(tmp_path / name)
        assert finding.has_structure == (name == "prose")


def test_an_untrained_gpt2_has_no_sinks():
    model = transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(GPT2))
    assert find_sinks(captured(model, 40)).empty


def test_the_head_of_gpt2_that_moves_a_name_is_not_idle(tmp_path):
    text = "When Mary and John went to the store, John gave a drink to Mary"
    seen = decurve.inspect(GPT2, text, out=tmp_path)
    [mover] = seen.flow.query("layer == 'h.9.attn' and head == 9").itertuples()
    assert (mover.parked_share > 0.8, mover.idle) == (True, False)
    assert ("h.5.attn", 1) in seen.finding.idle
