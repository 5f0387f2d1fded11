"""Reading Longformer, which holds its weights as a band beside a few global rows and columns."""

from typing import Any

import torch
from torch import Tensor

from decurve.probe.readers.huggingface import ModelTokens
from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.unbatching import Reading
from decurve.tap import Tapped


class LongformerReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._nodes = recorder, ModelTokens(recorder)
        for module in recorder.names:
            if comes_from(module, "transformers") and hasattr(module, "query_global"):
                recorder.read_apart.add(module)
                module.register_forward_pre_hook(self._read)

    def _read(self, layer: Any, args: object) -> None:
        call = self._recorder.calls[-1]
        # The model pads its input further, to a whole number of windows.
        n = self._nodes.count_tokens()
        states = call.arguments["hidden_states"][:, :n]
        real = ~call.arguments["is_index_masked"][:, :n]
        is_global = call.arguments["is_index_global_attn"][:, :n]

        def by_head(projection: Any) -> Tensor:
            return torch.unflatten(projection(states), -1, (layer.num_heads, -1)).transpose(1, 2)

        def weights_of(query: Any, key: Any, allowed: Tensor) -> Tensor:
            scores: Tensor = by_head(query).float() @ by_head(key).float().mT / layer.head_dim**0.5
            return scores.masked_fill(~(allowed & real[:, None])[:, None], -torch.inf).softmax(-1)

        positions = torch.arange(states.shape[1], device=states.device)
        near = (positions[:, None] - positions).abs() <= layer.one_sided_attn_window_size
        weights = weights_of(layer.query, layer.key, near | is_global[:, None])
        values: Tensor | None = by_head(layer.value)
        if is_global.any():
            of_global = weights_of(layer.query_global, layer.key_global, torch.ones_like(near))
            # Global rows average other values than the rest, so a node has no one value vector.
            weights, values = torch.where(is_global[:, None, :, None], of_global, weights), None
        labels = self._nodes.describe(*real.shape)[1]
        tensors = Tapped(weights, mask=real, states=states, values=values)
        self._recorder.add(call.name, Reading(tensors, labels))
