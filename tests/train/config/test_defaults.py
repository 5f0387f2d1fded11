import pandas as pd
import pytest
import torch
from torch_geometric.data import Data

from decurve import DecurveError, data
from decurve.nn import preset
from decurve.train import configure
from decurve.train.config.defaults import with_data_defaults
from decurve.train.config.layering import with_defaults
from decurve.train.config.migration import implied_settings

SMALL = [Data(num_nodes=9, y=0.5)] * 3
LARGE = [*SMALL, Data(num_nodes=800, y=0.5)]
BARE = Data(num_nodes=30, y=torch.arange(30) % 3)
FEATURED = Data(x=torch.eye(30), y=BARE.y)


@pytest.mark.parametrize(
    ("graphs", "settings", "name", "layers"),
    [
        (SMALL, {}, "gpnn-pe", 4),
        (SMALL, {"model.width": 16}, "gpnn-pe", 10),
        (SMALL, {"model.name": "grit"}, "grit", 10),
        (LARGE, {}, "gpnn-pe-local", 4),
        (LARGE, {"train.max_pairs": 10**6}, "gpnn-pe", 4),
        (FEATURED, {}, "sage-mean", 2),
        (BARE, {}, "gin", 4),
    ],
)
def test_the_default_model_suits_the_data(graphs, settings, name, layers):
    dataset = data.load(graphs)
    config = with_data_defaults(configure(settings | {"train.epochs": 7}), dataset)
    assert (config.model.name, config.model.layers, config.train.epochs) == (name, layers, 7)
    assert with_data_defaults(config, dataset) == config


@pytest.mark.parametrize(("copies", "epochs"), [(1, 100), (150, 83), (550, 36)])
def test_a_table_of_molecules_gets_its_recipe_with_fewer_epochs_for_more_atoms(copies, epochs):
    table = pd.DataFrame({"smiles": ["C" * 150, "C" * 250] * copies, "y": [0.1, 0.2] * copies})
    config = with_data_defaults(configure({"model.layers": 2}), data.load(table))
    assert (config.model.scope, config.model.layers, config.train.optimizer) == (2, 2, "muon")
    assert config.train.epochs == epochs


@pytest.mark.parametrize(
    ("labels", "copies", "expected"),
    [([0.1, 0.2], 1000, (False, 40)), ([0.1, 0.2], 2100, (False, 70)), ([0, 1], 2100, (True, 15))],
)
def test_the_labels_decide_the_fingerprint_and_the_epochs_of_molecules(labels, copies, expected):
    table = pd.DataFrame({"smiles": ["CC", "CCO"] * copies, "y": labels * copies})
    config = with_data_defaults(configure({}), data.load(table))
    assert config.features.descriptors
    assert (config.features.fingerprint, config.train.epochs) == expected


@pytest.mark.parametrize(("width", "heads"), [(None, 4), (96, 4), (90, 2), (7, 1)])
def test_the_heads_of_the_molecular_recipe_suit_the_users_width(width, heads):
    table = pd.DataFrame({"smiles": ["CC", "CCO"], "y": [0.1, 0.2]})
    assert (
        with_data_defaults(configure({"model.width": width}), data.load(table)).model.heads == heads
    )


@pytest.mark.parametrize(("version", "expected"), [(2, (200, 0.01)), (1, (100, 0.001))])
def test_a_named_model_on_one_network_gets_its_schedule_unless_the_run_is_old(version, expected):
    begun = with_defaults(configure({"model.name": "gat"}), implied_settings(version, None))
    train = with_data_defaults(begun, data.load(FEATURED)).train
    assert (train.epochs, train.lr) == expected


@pytest.mark.parametrize("name", ["gcn", "gin", "gat", "gatedgcn"])
@pytest.mark.parametrize(("recipe", "budget"), [("baseline-500k", 5e5), ("baseline-100k", 1e5)])
def test_a_baseline_fills_its_budget_of_parameters(recipe, budget, name):
    dataset = data.load(data.pattern_like(3, nodes=12))
    model = with_data_defaults(configure(recipe, {"model.name": name}), dataset).model
    widths = model.width, model.width + (model.heads or 1)
    networks = [preset(name, **dataset.shape, layers=model.layers, width=w) for w in widths]
    sizes = [sum(p.numel() for p in network.parameters()) for network in networks]
    assert 0.88 * budget < sizes[0] <= budget < sizes[1]


def test_a_budget_that_no_width_meets_is_refused():
    dataset = data.load(data.pattern_like(3, nodes=12))
    with pytest.raises(DecurveError, match="even at a width of 16"):
        with_data_defaults(configure("baseline-500k", {"model.parameters": 100}), dataset)
