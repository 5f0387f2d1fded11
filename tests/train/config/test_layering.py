import tomllib

import pytest
import tomlkit
import torch

from decurve import DecurveError
from decurve.nn import preset
from decurve.train import configure, recipes
from decurve.train.config.layering import assignments, with_preset_sizes
from decurve.train.config.schema import TrainSection
from decurve.train.loop.schedule import learning_rate


def test_flags_override_a_file_which_overrides_its_recipe(tmp_path):
    (tmp_path / "mine.csv").touch()
    file = tmp_path / "a.toml"
    text = 'extends = "zinc"\r\n[data]\r\npath = "mine.csv"\r\n[train]\r\nlr = 0.5\r\nclip = 3\r\n'
    file.write_text(text, encoding="utf-8-sig", newline="")
    config = configure(file, {"train.lr": 0.25, "train": {"batch_size": 7}, "seed": None})
    train = config.train
    assert (train.epochs, train.clip, train.lr, train.batch_size) == (2000, 3, 0.25, 7)
    assert config.data.path == str(tmp_path / "mine.csv")


def test_another_model_inherits_only_the_settings_that_it_has():
    assert configure("mnist", {"model.name": "gin"}).model.given() == {
        "name": "gin",
        "layers": 4,
        "width": 52,
        "dropout": 0.0,
        "pooling": "mean",
    }
    assert configure("mnist", {"model.name": "grit"}).model.adjacency == "rrwp:18"
    assert configure("mnist", {"model.name": "gpnn-pe-1head"}).model.heads is None


@pytest.mark.parametrize(
    ("old", "new", "key", "value"),
    [
        ("gpnn-pe", "grit", "feature_dependent", True),
        ("grit", "gpnn-pe", "feature_dependent", False),
        ("gpnn-pe", "graphormer", "pooling", "token"),
        ("graphormer", "gin", "pooling", "sum"),
    ],
)
def test_another_model_on_a_runs_config_is_still_that_model(old, new, key, value):
    saved = with_preset_sizes(configure({"model.name": old, "model.layers": 3}))
    model = with_preset_sizes(configure(saved, {"model.name": new})).model
    assert (getattr(model, key), model.layers) == (value, 3)


def test_default_unsets_a_key_or_a_table():
    base = {"extends": "expgnn", "regularizer.target": 0.5}
    config = configure(base, {"data.folds": "default", "regularizer": "default"})
    assert (config.data.folds, config.regularizer) == (None, None)


def test_assignments_are_toml_or_bare_words():
    texts = ["train.lr=1e-3", "model.adjacency = rrwp:8", 'data.targets=["a=b"]']
    assert assignments(texts) == {
        "train.lr": 0.001,
        "model.adjacency": "rrwp:8",
        "data.targets": ["a=b"],
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train.epoch": 3}, "'train.epoch'. Did you mean 'train.epochs'"),
        ({"trian.epochs": 3}, "'trian'. Did you mean 'train'"),
        ({"lr": 3}, "Did you mean 'train.lr'"),
        ({"model.widht": 3}, "Did you mean 'model.width'"),
        ({"regularizer.traget": 1}, "Did you mean 'regularizer.target'"),
        ({"model.name": "gpnn_pe"}, "Did you mean 'gpnn-pe'"),
        ({"extends": "zink"}, "Did you mean 'zinc'"),
        ({"extends": "absent.toml"}, "no config file absent.toml"),
        ({"train.epochs": 0}, "train.epochs cannot be 0"),
        ({"train.lr": float("nan")}, "train.lr cannot be nan"),
        ({"train.schedule": "cosin"}, "'cosine'"),
        ({"model": "gin"}, "table of settings"),
        ({"regularizer.weight": 1}, "`target` for the curvature, an `entropy`, or both"),
        ({"data.fold": 4, "data.folds": 3}, "fold 4 needs"),
        ({"sweep": {"seeds": [1]}}, "decurve sweep"),
    ],
)
def test_a_slip_gets_one_line(settings, message):
    with pytest.raises(DecurveError, match=message) as caught:
        configure(None, settings)
    assert "\n" not in str(caught.value)


def test_broken_files_are_named(tmp_path):
    (file := tmp_path / "a.toml").write_text('extends = "a.toml"')
    with pytest.raises(DecurveError, match="extends itself"):
        configure(file)
    file.write_text("[train]\nlr = 0,1\n")
    with pytest.raises(DecurveError, match=r"a\.toml.*line 2"):
        configure(file)


@pytest.mark.parametrize("name", recipes())
def test_a_resolved_recipe_reads_back_the_same(name):
    config = with_preset_sizes(configure(name))
    assert None not in (config.model.width, config.model.layers)
    assert with_preset_sizes(configure(tomllib.loads(tomlkit.dumps(config.given())))) == config


@pytest.mark.parametrize(
    ("name", "shape", "published"),
    [
        ("pattern", {"in_channels": 3, "out_channels": 2, "level": "node"}, 353_877),
        ("cluster", {"in_channels": 7, "out_channels": 6, "level": "node"}, 319_670),
        ("zinc", {"node_types": 21, "edge_types": 4, "layers": 12}, 417_877),
    ],
)
def test_recipes_have_about_the_papers_sizes(name, shape, published):
    model = preset(**configure(name).model.given() | shape)
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(published, rel=0.005)


def test_schedules_agree_with_torchs():
    def torchs(make, steps):
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.01)
        scheduler, rates = make(optimizer), []
        for _ in range(steps):
            rates += scheduler.get_last_lr()
            optimizer.step()
            scheduler.step()
        return rates

    def ours(**settings):
        train = TrainSection(lr=0.01, epochs=120, warmup_epochs=0, **settings)
        return [learning_rate(train, epoch, 0, 1) for epoch in range(120)]

    schedulers = torch.optim.lr_scheduler
    halving = torchs(lambda optimizer: schedulers.StepLR(optimizer, 50, 0.5), 120)
    assert ours(schedule="step") == pytest.approx(halving)
    halves = torchs(lambda optimizer: schedulers.CosineAnnealingLR(optimizer, 240), 240)
    assert ours(schedule="cosine") == pytest.approx(halves[1::2])


def test_a_warm_up_is_linear_and_never_outlasts_the_run():
    train = TrainSection(lr=1, epochs=2000, warmup_epochs=50)
    assert learning_rate(train, 10, 0, 1) == pytest.approx(10.5 / 50)
    short = TrainSection(lr=1, epochs=2, warmup_epochs=50)
    assert max(learning_rate(short, 0, step, 100) for step in range(100)) > 0.99
