"""A penalty that draws a model's curvature toward a target."""

from math import isfinite

import numpy as np
import torch
from torch import Tensor, nn

from decurve.checks import check_count
from decurve.errors import DecurveError, Undefined
from decurve.geometry.options import Options
from decurve.nn.differentiable.curc import pair_curvature
from decurve.nn.differentiable.penalty import Arcs, Regularizer

_PAIRS_PER_GRAPH = 16  # a graph costs about as much to set up as this many of its pairs


class CurvatureRegularizer(Regularizer):
    """A penalty on attention: the mean Huber loss of κ − `target`, over randomly chosen arcs.

    Huber's loss is used because κ has a heavy tail. Samples come from torch's global generator.
    Call it on attention weights (..., n, n), or let it watch a model.

    Args:
        target: The curvature to draw the arcs toward, at most 1.
        pairs: About how many arcs each penalty samples.
        symmetrize: Whether to measure |ω| + |ω|ᵀ, as causal attention needs.

    Examples:
        >>> from torch_geometric.data import Data
        >>> from decurve.nn import preset
        >>> model, regularizer = preset("gpnn-pe", layers=1), CurvatureRegularizer(0.7, pairs=16)
        >>> with regularizer.watch(model):
        ...     loss = model(Data(edge_index=torch.tensor([[0, 1], [1, 2]]), num_nodes=3)).sum()
        >>> (loss + regularizer.penalty()).backward()
    """

    def __init__(self, target: float, pairs: int = 256, symmetrize: bool = False) -> None:
        if not (isinstance(target, float | int | np.number) and isfinite(target) and target <= 1):
            raise DecurveError(f"The target must be a curvature, at most 1, not {target!r}.")
        super().__init__()
        self.target, self.pairs = target, check_count("pairs", pairs, 1)
        self.symmetrize = symmetrize

    def _penalty(self, layers: list[Arcs]) -> Tensor:
        return self._loss(*self._sample_graphs(layers)).to(layers[0].weights.device)

    def _loss(self, weights: Tensor, ends: np.ndarray, nodes: int) -> Tensor:
        if not len(weights):  # single nodes have no curvature to draw
            return weights.sum()
        if not weights.isfinite().all():  # a diverged model should see a loss that says so
            return weights.sum() * torch.nan
        keys, merged = np.unique(ends[0] * nodes + ends[1], return_inverse=True)
        weights = weights.new_zeros(len(keys)).index_add(0, torch.from_numpy(merged), weights)
        x, y = np.divmod(keys, nodes)
        chosen = torch.randperm(len(keys))[: self.pairs].numpy()
        kappa = pair_curvature(weights, (x, y), (x[chosen], y[chosen]), nodes, Options())
        kappa = kappa[~kappa.isnan()]
        if not len(kappa):
            raise Undefined(
                "None of the sampled pairs is strongly connected, as in causal attention or a "
                "directed tree. Give the regulariser symmetrize=True."
            )
        return nn.functional.huber_loss(kappa, torch.full_like(kappa, self.target))

    def _sample_graphs(self, layers: list[Arcs]) -> tuple[Tensor, np.ndarray, int]:
        """Draw some graphs, each of one layer and head, and join them into one.

        The result is their weights (arcs,), their ends (2, arcs) and their number of nodes.
        """
        weights, ends, nodes = [], [], 0
        drawn = torch.randint(len(layers), (-(-self.pairs // _PAIRS_PER_GRAPH),)).tolist()
        # Curvature is computed on the CPU. Fetching all at once waits for the device only once.
        fetched = {k: Arcs(*(each.cpu() for each in layers[k])) for k in sorted(set(drawn))}
        for layer in (fetched[k] for k in drawn):
            candidates = layer.graph[layer.receiver != layer.sender]
            graph = candidates[_below(len(candidates))] if len(candidates) else -1
            arcs = ((layer.graph == graph) & (layer.receiver != layer.sender)).nonzero()[:, 0]
            strength = layer.weights[arcs, _below(layer.weights.shape[1])].abs()
            arcs = arcs[strength != 0]
            pairs = torch.stack([layer.receiver[arcs], layer.sender[arcs]]).numpy()
            members, local = np.unique(pairs, return_inverse=True)
            for oriented in (local, local[::-1])[: 1 + self.symmetrize]:
                weights.append(strength[strength != 0])
                ends.append(oriented + nodes)
            nodes += len(members)
        union = torch.cat(weights)
        return union.to(torch.promote_types(union.dtype, torch.float32)), np.hstack(ends), nodes


def _below(count: int) -> int:
    return int(torch.randint(count, ()))
