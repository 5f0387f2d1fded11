"""The weights of torch's fused attention functions, which never show them.

Each reader takes the arguments of its function. With the identity matrix for values, an attention
function returns its own weights.
"""

import inspect
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from decurve.probe.readers.axes_and_masks import FAINTLY_BLOCKED, Attention, allowed_by, real_nodes
from decurve.probe.recorder import comes_from
from decurve.probe.unbatching import Reading
from decurve.tap import Tapped

_MULTI_HEAD = inspect.signature(F.multi_head_attention_forward)


def dot_product(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Attention:
    """A call of `scaled_dot_product_attention`."""
    if comes_from(attn_mask, "torch.nn.attention.bias"):  # Causal, and holding no numbers.
        attn_mask, is_causal = None, True
    precise = _in_single_precision(query, key)
    additive = attn_mask is not None and attn_mask.is_floating_point()
    mask = attn_mask.to(precise[0].dtype) if attn_mask is not None and additive else attn_mask
    # The caller may have allowed only kernels that cannot take such values.
    with torch.autocast(key.device.type, enabled=False), sdpa_kernel(SDPBackend.MATH):
        weights = F.scaled_dot_product_attention(*precise, mask, 0.0, is_causal, **options)
    if mask is None:
        return Attention(weights, _for_each_head(value, weights))
    faint = mask <= FAINTLY_BLOCKED if additive else None
    return Attention(weights, _for_each_head(value, weights), allowed_by(mask), faint)


def flex(
    operator: Callable[..., Any], query: Tensor, key: Tensor, value: Tensor, *rest: Any
) -> Attention:
    """A call of the operator behind `flex_attention`."""
    with torch.autocast(key.device.type, enabled=False):
        weights = operator(*_in_single_precision(query, key), *rest)[0]
    return Attention(weights, _for_each_head(value, weights), weights != 0)


def multi_head_arguments(*args: Any, **kwargs: Any) -> dict[str, Any]:
    return _MULTI_HEAD.bind(*args, **kwargs).arguments


def multi_head(given: dict[str, Any]) -> Reading:
    """A call of the function behind `MultiheadAttention`."""
    query, heads = given["query"], given["num_heads"]
    asked: dict[str, Any] = {"need_weights": True, "average_attn_weights": False, "training": False}
    _, weights = F.multi_head_attention_forward(**given | asked)
    assert weights is not None
    n = len(query)
    # `add_bias_kv` and `add_zero_attn` append keys that are not nodes.
    weights = weights.reshape(-1, heads, n, weights.shape[-1])[..., :n]
    allowed = torch.ones(1, n, dtype=torch.bool, device=query.device)
    if (mask := given.get("attn_mask")) is not None:
        allowed = allowed_by(~mask if mask.dtype == torch.bool else mask)
        allowed = allowed.view_as(weights) if mask.ndim == 3 else allowed
    real = real_nodes(allowed, len(weights))
    if (mask := given.get("key_padding_mask")) is not None:
        unpadded = allowed_by(~mask if mask.dtype == torch.bool else mask).view(-1, n)
        allowed, real = allowed & unpadded[:, None, None], unpadded
    # A row with every key masked takes nothing, but asking for weights turns it into NaN.
    weights = weights.masked_fill(~allowed & weights.isnan(), 0)
    states = query.reshape(n, -1, query.shape[-1]).transpose(0, 1)
    values = _projected_values(given).reshape(n, len(weights), heads, -1).permute(1, 2, 0, 3)
    return Reading(Tapped(weights, mask=real, states=states, values=values))


def _projected_values(given: dict[str, Any]) -> Tensor:
    if given.get("static_v") is not None:
        return torch.as_tensor(given["static_v"]).transpose(0, 1)
    separate, bias = given.get("use_separate_proj_weight"), given["in_proj_bias"]
    weight = given["v_proj_weight"] if separate else given["in_proj_weight"].chunk(3)[2]
    return F.linear(given["value"], weight, None if bias is None else bias.chunk(3)[2])


def _in_single_precision(query: Tensor, key: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The queries and the keys in single precision or better, and the identity for values."""
    n, dtype = key.shape[-2], torch.promote_types(query.dtype, torch.float32)
    identity = torch.eye(n, dtype=dtype, device=key.device).expand(*key.shape[:-1], n)
    return query.to(dtype), key.to(dtype), identity


def _for_each_head(values: Tensor, weights: Tensor) -> Tensor:
    """In grouped-query attention, several heads share their values."""
    if min(values.ndim, weights.ndim) < 3:
        return values
    return values.repeat_interleave(weights.shape[-3] // values.shape[-3], dim=-3)
