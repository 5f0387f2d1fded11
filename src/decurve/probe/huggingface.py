"""What Hugging Face models add to plain attention: their masks, tokens and patches.

`transformers` is imported only once one of its models is at hand.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from torch import Tensor, nn

from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.split import Names


def is_model(module: object) -> bool:
    return comes_from(module, "transformers.modeling_utils")


def is_attention(module: nn.Module) -> bool:
    ours = comes_from(module, "transformers") or comes_from(module, "transformers_modules")
    return ours and "Attention" in type(module).__name__


@contextmanager
def readable_attention(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Replace fused kernels, such as FlashAttention, by the model's plain code."""
    with ExitStack() as stack:
        for config in (vars(module).get("config") for module in modules):
            chosen = getattr(config, "_attn_implementation_internal", None)
            if chosen not in (None, "eager", "sdpa"):
                stack.callback(setattr, config, "_attn_implementation_internal", chosen)
                config._attn_implementation_internal = "eager"
        yield


def describe_nodes(recorder: Recorder, graphs: int, n: int) -> tuple[Tensor | None, Names | None]:
    """The mask of real nodes and their names, each (graphs, n), if the running model has them."""
    call = recorder.innermost(is_model)
    if call is None:
        return None, None
    config = call.module.config
    mask, ids, pixels = map(call.arguments.get, ("attention_mask", "input_ids", "pixel_values"))
    real = mask != 0 if mask is not None and getattr(mask, "shape", None) == (graphs, n) else None
    if isinstance(ids, Tensor) and ids.shape == (graphs, n):
        outer = (c.module.config.name_or_path for c in recorder.calls if is_model(c.module))
        return real, _tokens(ids.tolist(), next(filter(None, outer), ""))
    if isinstance(pixels, Tensor) and len(patches := _patches(config, pixels)) == n:
        return real, [patches] * graphs
    return real, None


def _tokens(ids: list[list[int]], checkpoint: str) -> Names:
    """Tokens by the checkpoint's own tokenizer, or failing that their numbers."""
    tokenizer = _tokenizer(checkpoint) if checkpoint else None
    if tokenizer is None or max(map(max, ids)) >= len(tokenizer):
        return [[str(token) for token in row] for row in ids]
    return [tokenizer.convert_ids_to_tokens(row) for row in ids]


@lru_cache(maxsize=4)
def _tokenizer(checkpoint: str) -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(
            checkpoint, local_files_only=True, trust_remote_code=False
        )
    except (OSError, ValueError, TypeError, ImportError):
        return None


def _patches(config: Any, pixels: Tensor) -> list[str]:
    """The class token, any registers, then the patches by row and column."""
    size = getattr(config, "patch_size", None)
    if not isinstance(size, int):
        return []
    rows, columns = pixels.shape[-2] // size, pixels.shape[-1] // size
    registers = [f"[REG{i}]" for i in range(getattr(config, "num_register_tokens", 0))]
    return ["[CLS]", *registers, *(f"r{r}c{c}" for r in range(rows) for c in range(columns))]
