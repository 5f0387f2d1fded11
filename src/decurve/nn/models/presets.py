"""Known models, each as its parts. Equation numbers are those of the GPNN paper's appendix."""

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from torch import nn

from decurve.errors import unknown
from decurve.nn import adjacency as F
from decurve.nn import connectivity as C
from decurve.nn import message as M
from decurve.nn import update as U
from decurve.nn.blocks import Dropout, mlp, xavier
from decurve.nn.gpnn import GPNN
from decurve.nn.inputs import AddedNodes, AddedPairs, EdgePairs, JoinedNodes, RawNodes, RawPairs
from decurve.nn.models import classic, egt, filters, specformer
from decurve.nn.models.declaration import Derived, Preset
from decurve.nn.models.expgnn import Combine, FixedTransformation, LearnedTransformation, expgnn_mlp
from decurve.nn.models.exphormer import PairScaledAttention, exphormer_adjacency
from decurve.nn.models.graphormer import PathBias
from decurve.nn.models.san import EdgeAwareAttention, SpectralNodes
from decurve.nn.parts import Message, Plan, Update
from decurve.nn.readout import layer_norm_head
from decurve.nn.relation import Summed, grit_relation


def _mpnn(
    adjacency: object,
    connectivity: object,
    message: object,
    update: Callable[[Plan], Update],
    **rest: Any,
) -> Preset:
    """A message-passing network: each layer is wrapped as h + ReLU(BN(layer(h)))."""
    parts = Preset(
        adjacency=adjacency,
        connectivity=connectivity,
        message=message,
        update=partial(U.Residual, inner=update),
        pair_encoder=RawPairs,
    )
    return parts.variant(**rest)


def _layer_norm(plan: Plan) -> nn.Module:
    return nn.LayerNorm(plan.inputs)


def _first_identity(later: Callable[[Plan], Message]) -> Callable[[Plan], Message]:
    """ExpGNN's FI: a sum of one-hot features is injective already."""
    return lambda plan: later(plan) if plan.layer else M.Identity(plan)


_ONE_HOP_A_LAYER = Derived(lambda settings: F.Shells(settings["layers"]))
_GIN_UPDATE = partial(U.Gin, network=partial(mlp, normalise=True))
_GIN_0 = partial(U.Gin, learn_epsilon=False, network=expgnn_mlp)

_SORTS_OF_PAIR = partial(AddedPairs, normalise=False)

_GATEDGCN = _mpnn(
    F.Plain(),
    C.Gates,
    partial(M.Values, bias=True),
    U.SelfLinear,
    relation=Summed,
    feature_dependent=True,
    pair_encoder=EdgePairs,
    pair_update=partial(U.Residual, inner=U.Replace),
)

_GPS = Preset(
    fixed=["adjacency", "scope"],
    adjacency=[F.Plain() + F.RWSE(20), F.Complete()],
    connectivity=[C.Given, C.DotProduct],
    message=[M.Rectified, partial(M.Values, bias=True)],
    update=[partial(U.AddNorm, inner=partial(U.Gin, learn_epsilon=False)), U.AddNorm],
    merge=U.FeedForward,
    node_encoder=JoinedNodes,
    pair_encoder=[EdgePairs, RawPairs],
    layers=10,
    heads=4,
    attention_dropout=0.5,
)

_GPNN_PE = Preset(
    adjacency=F.RRWP(21),
    scope="global",
    relation=grit_relation,
    feature_dependent=False,
    connectivity=C.PairAttention,
    message=M.PairValues,
    update=U.Transformer,
    pair_update=U.AddNorm,
    layers=10,
    heads=8,
    attention_dropout=0.2,
)
_GPNN_PE_RAW = _GPNN_PE.variant(
    node_encoder=partial(AddedNodes, normalise=False),
    pair_encoder=partial(AddedPairs, normalise=False),
)

_EXPGNN = Preset(
    adjacency=F.Plain(),
    connectivity=C.Given,
    update=partial(U.Dropped, inner=Combine),
    node_encoder=RawNodes,
    pair_encoder=RawPairs,
    head=expgnn_mlp,
    head_widths=[64],
    layers=5,
    width=32,
)

PRESETS: Mapping[str, Preset] = MappingProxyType(
    {
        "gcn": _mpnn(F.Symmetric(loops=True), C.Given, M.Filter, U.Biased),
        "gcn-plain": Preset(
            fixed=["head_widths", "head_dropout", "read_all_layers", "graph_channels"],
            adjacency=F.Symmetric(loops=True),
            prepare=lambda plan: Dropout(plan.dropout),
            connectivity=C.Given,
            message=classic.gcn_message,
            update=classic.GcnUpdate,
            node_encoder=RawNodes,
            pair_encoder=RawPairs,
            head=nn.Identity,
            width=16,
            layers=2,
            dropout=0.5,
        ),
        "monet": _mpnn(F.DegreeCoordinates(), C.Gaussian, M.Filter, U.Biased, heads=3),
        "sage-gcn": _mpnn(F.RowNormalised(loops=True), C.Given, M.Filter, U.Biased),
        "sage-mean": _mpnn(F.RowNormalised(), C.Given, M.Filter, U.SelfLinear),
        "gin": _mpnn(F.Plain(), C.Given, M.Identity, _GIN_UPDATE),
        "gine": _mpnn(F.Plain(), C.Given, M.Rectified, _GIN_UPDATE, pair_encoder=EdgePairs),
        "gat": _mpnn(
            F.Plain(loops=True),
            C.Additive,
            M.Shares,
            U.Biased,
            prepare=lambda plan: xavier(plan.inputs, plan.width, bias=False),
            heads=8,
            attention_dropout=0.0,
        ),
        "gatedgcn": _GATEDGCN,
        "drew": _mpnn(
            _ONE_HOP_A_LAYER, C.GrowingMixture, M.Filter, U.SelfScaled, layers=4, heads=1
        ),
        "laser": _mpnn(F.Laser(), C.Given, M.Filter, U.SelfLinear),
        "chebnet": _mpnn(F.Chebyshev(3), C.Given, M.Filter, U.Biased),
        "bernnet": _mpnn(F.Powers(11), filters.BernsteinFilter, M.Filter, U.Biased),
        "jacobiconv": _mpnn(F.Jacobi(11), filters.JacobiFilter, M.Values, U.Biased),
        "sign": Preset(
            adjacency=F.Powers(3, loops=True),
            connectivity=C.Given,
            message=filters.JoinedHeads,
            update=filters.Inception,
            node_encoder=RawNodes,
            pair_encoder=RawPairs,
            layers=1,
        ),
        "adc": _mpnn(
            F.Powers(10, loops=True),
            filters.HeatFilter,
            M.Shares,
            U.Projected,
            options={"time": "connectivity"},
        ),
        "gdc": _mpnn(F.PageRank(0.15), C.Given, M.Filter, U.Biased),
        "spectral-gcn": _mpnn(F.Spline(), C.Given, M.Filter, U.Biased),
        "deepsets": _mpnn(F.Complete(), C.Uniform, M.Filter, U.SelfLinear),
        "mpnn-vn": _GATEDGCN.variant(
            adjacency=F.Plain() + F.VirtualNode(), pair_encoder=_SORTS_OF_PAIR, fixed=["scope"]
        ),
        "gps": _GPS,
        "gps-bigbird": _GPS.variant(adjacency=[_GPS["adjacency"][0], F.BigBird()]),
        "exphormer": _GPS.variant(
            options={"encoding": "adjacency", "expander_degree": "adjacency"},
            adjacency=Derived(exphormer_adjacency),
            connectivity=[C.Given, PairScaledAttention],
            message=[M.Rectified, M.Values],
            update=[_GPS["update"][0], partial(U.AddNorm, inner=U.Replace)],
            node_encoder=AddedNodes,
            pair_encoder=[EdgePairs, _SORTS_OF_PAIR],
            layers=4,
            attention_dropout=0.1,
        ),
        "specformer": Preset(
            fixed=["adjacency", "scope"],
            adjacency=specformer.Eigenbasis(),
            pair_encoder=specformer.LearnedSpectra,
            connectivity=specformer.MixedFilters,
            message=specformer.EdgeValues,
            update=specformer.SummedFeedForward,
            pooling="mean",
            head_widths=[],
            heads=8,
        ),
        "egt": Preset(
            adjacency=F.ShortestPath(16),
            scope="global",
            prepare=_layer_norm,
            relation=egt.ScoresAndGates,
            connectivity=egt.GatedSoftmax,
            message=partial(M.Values, bias=True),
            update=U.PreNormTransformer,
            pair_update=egt.ScoresUpdate,
            pair_encoder=_SORTS_OF_PAIR,
            pooling="mean",
            head=layer_norm_head,
            layers=10,
            heads=8,
            attention_dropout=0.0,
        ),
        "san": Preset(
            fixed=["adjacency"],
            options={"gamma": "connectivity", "spectral_width": "node_encoder"},
            adjacency=F.LapPE(10, eigenvalues=True),
            scope="global",
            connectivity=EdgeAwareAttention,
            message=M.Values,
            update=U.Transformer,
            node_encoder=SpectralNodes,
            pair_encoder=EdgePairs,
            layers=10,
            width=56,
            heads=8,
            attention_dropout=0.0,
        ),
        "graphormer": Preset(
            fixed=["adjacency", "scope"],
            adjacency=F.ShortestPath() + F.Degrees(),
            prepare=_layer_norm,
            connectivity=partial(C.DotProduct, biased=True),
            feature_dependent=True,
            message=partial(M.Values, bias=True),
            update=U.PreNormTransformer,
            node_encoder=partial(AddedNodes, normalise=False),
            pair_encoder=PathBias,
            pooling="token",
            head=layer_norm_head,
            head_widths=[],
            layers=12,
            width=80,
            heads=8,
            dropout=0.1,
            attention_dropout=0.1,
        ),
        "grit": _GPNN_PE_RAW.variant(feature_dependent=True),
        "gpnn-pe": _GPNN_PE,
        "gpnn-pe-raw": _GPNN_PE_RAW,
        "gpnn-pe-static": _GPNN_PE.variant(static=True, fixed=["static"]),
        "gpnn-pe-1head": _GPNN_PE.variant(heads=1, fixed=["heads"]),
        "gpnn-pe-local": _GPNN_PE.variant(scope="local", fixed=["scope"]),
        "expgnn-fixed": _EXPGNN.variant(message=FixedTransformation),
        "expgnn-mlp": _EXPGNN.variant(message=LearnedTransformation),
        "expgnn-fi-fixed": _EXPGNN.variant(message=_first_identity(FixedTransformation)),
        "expgnn-fi-mlp": _EXPGNN.variant(message=_first_identity(LearnedTransformation)),
        "gin-final": _EXPGNN.variant(message=M.Identity, update=partial(U.Dropped, inner=_GIN_0)),
        "gin-concat": _EXPGNN.variant(
            message=M.Identity,
            update=partial(U.Dropped, inner=partial(_GIN_0, network=classic.gin_mlp)),
            read_all_layers=True,
            head=mlp,
            head_widths=[],
            layers=4,
        ),
    }
)


def keywords(name: str) -> tuple[str, ...]:
    """The keywords that `preset(name, …)` takes.

    Args:
        name: A key of `PRESETS`.

    Returns:
        The keywords of `GPNN` that the preset has a use for, and those of its own.

    Examples:
        >>> "heads" in keywords("gat"), "heads" in keywords("gcn")
        (True, False)
    """
    return _named(name).keywords


def preset(name: str, **settings: Any) -> GPNN:
    """Build a known model.

    Args:
        name: A key of `PRESETS`, such as "gcn", "grit" or "gpnn-pe".
        **settings: Any of `keywords(name)`, which `GPNN` explains. None keeps a default.

    Returns:
        The network, with fresh weights from torch's global generator.

    Examples:
        >>> model = preset("gpnn-pe", in_channels=7, out_channels=2, layers=4, adjacency="spd")
        >>> len(model.layers)
        4
    """
    given = {keyword: value for keyword, value in settings.items() if value is not None}
    return GPNN(**_named(name).completed(name, given))


def _named(name: str) -> Preset:
    if name not in PRESETS:
        raise unknown("model", name, PRESETS)
    return PRESETS[name]
