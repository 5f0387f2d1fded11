"""`decurve inspect` on tiny random models, saved as the hub holds them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import decurve
from decurve import DecurveError, report, trace
from tests.probe.test_huggingface import WORDS, build, own_attention, transformers

from decurve.probe.pretrained.inputs import text_input  # isort: skip

TEXT = "the cat saw the dog"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    tokenizer = transformers.BertTokenizer(vocab={w: i for i, w in enumerate([*WORDS, "=", "##s"])})
    for seed, (name, kind) in enumerate({"gpt": "gpt2", "other": "gpt2", "bert": "bert"}.items()):
        torch.manual_seed(seed)
        build(kind, vocab_size=11, max_position_embeddings=12).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    build("vit", image_size=12, patch_size=4).save_pretrained(folder / "vit")
    transformers.ViTImageProcessorPil(size={"height": 12, "width": 12}).save_pretrained(
        folder / "vit"
    )
    return folder


def test_a_text_gives_a_report_and_a_tidy_table(models, tmp_path, cli):
    outcome = cli("inspect", models / "gpt", "--text", "the cats = the dog", "--out", tmp_path)
    assert (outcome.code, "Ollivier" in outcome.out) == (0, True)
    assert (tmp_path / "report.html").exists()
    pairs, layer = pd.read_csv(tmp_path / "pairs.csv"), trace.read_step(tmp_path, 0)[1]
    assert len(pairs) == 2 * 4 * (8 * 7 // 2)
    rows = pairs[pairs["layer"] == layer.layer]
    place = rows["head"], rows["receiver"], rows["sender"]
    kappa = decurve.curvature(layer, "ollivier").to_matrix()
    np.testing.assert_allclose(rows["curvature"], kappa[place], rtol=1e-5)
    np.testing.assert_allclose(rows["weight"], layer.weights[place], rtol=1e-6)
    tokens = rows.groupby("receiver")["receiver_token"].first().tolist()
    assert tokens[:3] + tokens[4:] == [" the", " cat", "s", " the", " dog", " [SEP]"]
    whole = pd.read_csv(tmp_path / "layers.csv").set_index("layer").loc["whole model"]
    merged = decurve.attention.merge(trace.read_step(tmp_path, 0)).curvature()
    assert whole["median"] == pytest.approx(np.median(merged.values))


def test_an_image_is_stored_as_the_model_saw_it(models, tmp_path):
    turned, exif = Image.new("RGB", (40, 20), "blue"), Image.Exif()
    turned.paste("red", (0, 0, 20, 20))
    exif[0x0112] = 6  # The camera was held upright, so the left half is the top.
    turned.save(tmp_path / "photo.png", exif=exif)
    seen = decurve.inspect(models / "vit", image=tmp_path / "photo.png", out=tmp_path / "run")
    with trace.open_step(seen.folder, 0) as step:
        pixels, layer = step.image(0), next(step.propagations(0))
    assert (pixels[0, -1].tolist(), pixels[-1, 0].tolist()) == ([255, 0, 0], [0, 0, 255])
    assert layer.patches[[0, 1, 6]].tolist() == [[-1, -1], [0, 0], [1, 2]]
    assert set(seen.flow["kind"]) == {"curc"}
    assert seen._repr_html_().count("<img") == 2


def test_two_prompts_are_compared_head_by_head(models, tmp_path, cli):
    texts = "--text", TEXT, "--text", "the dog saw the cat"
    assert "differs most" in cli("inspect", models / "bert", *texts, "-o", tmp_path).out
    medians = trace.read_flow(tmp_path).pivot(
        index=["layer", "head"], columns="graph", values="median"
    )
    changes = pd.read_csv(tmp_path / "comparison.csv")["median_change"]
    assert changes.tolist() == pytest.approx((medians[1] - medians[0]).tolist())
    assert changes.abs().min() > 0


def test_two_models_are_compared_if_their_kinds_agree(models, tmp_path, cli):
    arguments = models / "gpt", models / "other", "--text", TEXT, "--layers", "1"
    assert cli("inspect", *arguments, "-o", tmp_path).code == 0
    assert pd.read_csv(tmp_path / "comparison.csv")["depth"].tolist() == [1] * 4
    assert not report.compare_heads(tmp_path / "1-gpt", tmp_path / "1-gpt")["median_change"].any()
    trace.measure(tmp_path / "2-other", symmetrize=True)
    with pytest.raises(DecurveError, match="one `kind`"):
        report.compare_heads(tmp_path / "1-gpt", tmp_path / "2-other")


def test_a_model_that_brings_code_is_refused_and_the_code_never_runs(tmp_path, cli):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    outcome = cli("inspect", tmp_path, "--text", TEXT, "-o", tmp_path / "run")
    assert (outcome.code, "never runs" in outcome.err) == (1, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("model", "arguments", "cause"),
    [
        ("gpt", [], "either --text or --image"),
        ("gpt", ["--text", "cat " * 20], "22 tokens, and at most 12"),
        ("gpt", ["--text", " "], "too short"),
        ("gpt", ["--text", TEXT, "--sample", "many"], "sample must be"),
        ("gpt", ["--text", TEXT, "--layers", "7"], "Unknown layer 7"),
        ("gpt", ["--image", "photo.png"], "an image processor"),
        ("vit", ["--text", TEXT], "tokenizer"),
        ("vit", ["--image", __file__], "Cannot read the image"),
        ("nothing", ["--text", TEXT], "Cannot load"),
    ],
)
def test_a_mistake_is_one_message(models, tmp_path, cli, model, arguments, cause):
    outcome = cli("inspect", models / model, *arguments, "-o", tmp_path)
    assert (outcome.code, cause in outcome.err) == (1, True), outcome.err


def tokens_of(seen):
    return list(trace.read_step(seen.folder, 0)[0].names)


@pytest.mark.parametrize("text", ["the cat", "[CLS] the cat", "[CLS] the cat [SEP]"])
def test_a_special_token_that_a_text_has_is_not_added_again(models, text):
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "bert")
    config = transformers.AutoConfig.from_pretrained(models / "bert")
    assert text_input(text, tokenizer, config, None).tokens == ("[CLS]", "the", "cat", "[SEP]")
    assert text_input(text, tokenizer, config, 3).tokens == ("[CLS]", "the", "[SEP]")


def test_a_chat_is_written_out_by_the_models_template(models, tmp_path, cli):
    chat = [{"role": "user", "content": "the cat"}]
    with pytest.raises(DecurveError, match="no chat template"):
        decurve.inspect(models / "gpt", chat)
    with pytest.raises(DecurveError, match="must look like"):
        decurve.inspect(models / "gpt", [{"role": "user", "text": "the cat"}])
    tokenizer = transformers.AutoTokenizer.from_pretrained(models / "gpt")
    tokenizer.chat_template = (
        "[CLS] {% for m in messages %}{{ m.content }} = {% endfor %}"
        "{% if add_generation_prompt %}dog{% endif %}"
    )
    tokenizer.save_pretrained(shutil.copytree(models / "gpt", tmp_path / "chatty"))
    (tmp_path / "chat.json").write_text(json.dumps({"messages": chat}))
    arguments = "inspect", tmp_path / "chatty", "-o", tmp_path / "run", "--chat"
    assert cli(*arguments, tmp_path / "chat.json").code == 0
    assert tokens_of(report.Run(tmp_path / "run")) == ["[CLS]", "the", "cat", "=", "dog"]
    assert "is not JSON" in cli(*arguments, __file__).err


@pytest.mark.parametrize("with_head", [True, False])
def test_an_adapter_gives_the_attention_of_its_merged_model(models, tmp_path, with_head):
    peft = pytest.importorskip("peft")
    kind = transformers.AutoModelForSequenceClassification if with_head else transformers.AutoModel
    options = {"task_type": "SEQ_CLS" if with_head else None, "init_lora_weights": False}
    config = peft.LoraConfig(r=2, target_modules=["query", "key"], **options)
    adapted = peft.get_peft_model(kind.from_pretrained(models / "bert"), config).eval()
    adapted.save_pretrained(tmp_path / "adapter")
    given = tmp_path / "adapter" if with_head else adapted
    seen = decurve.inspect(given, TEXT, out=tmp_path / "run", layers=[1])
    found = trace.read_step(seen.folder, 0)[1].weights
    ids = transformers.AutoTokenizer.from_pretrained(models / "bert")(TEXT, return_tensors="pt")
    merged = own_attention(adapted.merge_and_unload(), **ids).attentions[1][0].detach()
    plain = own_attention(kind.from_pretrained(models / "bert"), **ids).attentions[1][0].detach()
    np.testing.assert_allclose(found, merged, atol=1e-4)
    assert np.abs(found - plain.numpy()).max() > 0.05
    assert tokens_of(seen)[1:-1] == TEXT.split()


def test_an_adapter_that_works_through_tokens_is_refused(models):
    peft = pytest.importorskip("peft")
    config = peft.PromptTuningConfig(task_type="FEATURE_EXTRACTION", num_virtual_tokens=2)
    adapted = peft.get_peft_model(transformers.AutoModel.from_pretrained(models / "bert"), config)
    with pytest.raises(DecurveError, match="tokens of its own"):
        decurve.inspect(adapted, TEXT)


def test_the_trainers_callback_records_and_resumes(tmp_path):
    pytest.importorskip("accelerate")
    from decurve.probe import TrainerProbeCallback

    ids = torch.randint(9, (8, 6))
    rows = [{"input_ids": row, "labels": row} for row in ids]
    settings = {"max_steps": 4, "save_steps": 2, "logging_steps": 1, "learning_rate": 0.05}
    settings |= {"use_cpu": True, "report_to": [], "disable_tqdm": True}

    logged = {}

    def trained(callbacks, checkpoint=None):
        torch.manual_seed(0)
        model = transformers.GPT2LMHeadModel(build("gpt2").config)
        arguments = transformers.TrainingArguments(tmp_path / "checkpoints", **settings)
        trainer = transformers.Trainer(model, arguments, train_dataset=rows, callbacks=callbacks)
        trainer.train(checkpoint)
        logged.update(
            {row["step"]: row["loss"] for row in trainer.state.log_history if "loss" in row}
        )
        return model.lm_head.weight

    def callback():
        return TrainerProbeCallback({"input_ids": ids[:2]}, tmp_path / "run", steps=[0, 1, 3])

    assert torch.equal(trained([]), trained([callback()]))
    run = report.Run(tmp_path / "run")
    assert (run.steps, set(run.flow["kind"])) == ([0, 1, 3, 4], {"ollivier"})
    assert run.scalars.loc[4, "loss"] == pytest.approx(logged[4])
    trained([callback()], str(tmp_path / "checkpoints/checkpoint-2"))
    assert trace.steps(tmp_path / "run") == trace.steps(tmp_path / "run/earlier-1") == [0, 1, 3, 4]


@pytest.mark.parametrize(
    ("names", "file"), [(["gpt"], "pairs.csv"), (["gpt", "other"], "comparison.png")]
)
def test_the_users_own_files_in_the_folder_are_kept(models, tmp_path, cli, names, file):
    arguments = "inspect", *(models / name for name in names), "--text", TEXT, "-o", tmp_path
    (tmp_path / file).write_text("mine")
    assert "not written by decurve" in cli(*arguments).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    (tmp_path / file).unlink()
    assert [cli(*arguments).code for _ in range(2)] == [0, 0]
    given = "--image" if file.endswith("png") else "--text-file"
    assert "never replaced" in cli(*arguments[:-4], given, tmp_path / file, "-o", tmp_path).err


@pytest.mark.parametrize("quiet", ["0", "1"])
def test_quiet_hides_the_bar_of_transformers(models, tmp_path, cli, monkeypatch, quiet):
    monkeypatch.setenv("DECURVE_QUIET", quiet)
    transformers.logging.enable_progress_bar()
    said = cli("inspect", models / "gpt", "--text", TEXT, "-o", tmp_path).err
    assert ("Loading weights" in said) == (quiet == "0")
    assert transformers.logging.is_progress_bar_enabled()
