"""Graph networks as adjacency function × connectivity function, on one general layer."""

# ruff: noqa: E402

from decurve.errors import require

require("nn", "decurve.nn")

from decurve.nn import adjacency, connectivity, inputs, message, relation, transforms, update
from decurve.nn.adjacency import Adjacency, DenseAdjacency, Encoding
from decurve.nn.batch.graphs import Graphs
from decurve.nn.differentiable.curc import curvature
from decurve.nn.differentiable.entropy import EntropyRegularizer
from decurve.nn.differentiable.regularizer import CurvatureRegularizer
from decurve.nn.gpnn import GPNN
from decurve.nn.layer import Layer
from decurve.nn.models.expgnn import FixedAggregation, LearnedAggregation
from decurve.nn.models.presets import PRESETS, keywords, preset
from decurve.nn.pairs import Pairs
from decurve.nn.parts import Connectivity, Message, Plan, Relation, Update
from decurve.nn.settings import DataShape, Design, ModelParts

__all__ = [
    "GPNN",
    "PRESETS",
    "Adjacency",
    "Connectivity",
    "CurvatureRegularizer",
    "DataShape",
    "DenseAdjacency",
    "Design",
    "Encoding",
    "EntropyRegularizer",
    "FixedAggregation",
    "Graphs",
    "Layer",
    "LearnedAggregation",
    "Message",
    "ModelParts",
    "Pairs",
    "Plan",
    "Relation",
    "Update",
    "adjacency",
    "connectivity",
    "curvature",
    "inputs",
    "keywords",
    "message",
    "preset",
    "relation",
    "transforms",
    "update",
]
