"""What Hugging Face models add to plain attention: their masks, tokens and patches.

`transformers` is imported only once one of its models is at hand.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from inspect import signature
from typing import Any

from torch import Tensor, nn

from decurve.probe.recorder import Recorder, comes_from
from decurve.probe.unbatching import NodeNaming

_RAW_INPUTS = ("input_ids", "pixel_values")
_MOST_BYTES_OF_A_CHARACTER = 4


def is_model(module: object) -> bool:
    return comes_from(module, "transformers.modeling_utils")


def is_attention(module: nn.Module) -> bool:
    ours = comes_from(module, "transformers") or comes_from(module, "transformers_modules")
    return ours and "Attention" in type(module).__name__


@contextmanager
def readable_attention(modules: Iterable[nn.Module]) -> Iterator[None]:
    """Replace fused kernels, such as FlashAttention, by the model's plain code."""
    with ExitStack() as stack:
        for config in (vars(module)["config"] for module in modules if "config" in vars(module)):
            chosen = getattr(config, "_attn_implementation_internal", None)
            if chosen not in (None, "eager", "sdpa"):
                stack.callback(setattr, config, "_attn_implementation_internal", chosen)
                config._attn_implementation_internal = "eager"
        yield


class ModelTokens:
    """What the nodes are, in the Hugging Face model that is running."""

    def __init__(self, recorder: Recorder) -> None:
        self._calls = recorder.calls
        self._tokenizer = cache(_load_tokenizer)
        self._tokens = cache(self._name_tokens)

    def describe(self, graphs: int, n: int) -> tuple[Tensor | None, NodeNaming]:
        """The mask of real nodes (graphs, n) and their labels, where these are known."""
        call = next((call for call in reversed(self._calls) if _takes_raw_input(call.module)), None)
        if call is None:
            return None, NodeNaming()
        mask, ids, pixels = map(call.arguments.get, ("attention_mask", *_RAW_INPUTS))
        real = mask != 0 if isinstance(mask, Tensor) and mask.shape == (graphs, n) else None
        if isinstance(ids, Tensor) and ids.shape == (graphs, n):
            return real, self._tokens(tuple(map(tuple, ids.tolist())))
        if isinstance(pixels, Tensor) and len(patches := _patches(call.module.config, pixels)) == n:
            return real, NodeNaming([patches] * graphs)
        return real, NodeNaming()

    def count_tokens(self) -> int | None:
        """The length of the texts that the running model was given."""
        given = (call.arguments.get("input_ids") for call in self._calls[:0:-1])
        return next((ids.shape[-1] for ids in given if isinstance(ids, Tensor)), None)

    def _name_tokens(self, rows: tuple[tuple[int, ...], ...]) -> NodeNaming:
        """Tokens from the checkpoint's tokenizer, or a tokenizer's output, or else as numbers."""
        ids, given = list(map(list, rows)), None
        for argument in self._calls[0].args:
            encodings = isinstance(argument, Mapping) and getattr(argument, "encodings", None)
            if encodings and [encoding.ids for encoding in encodings] == ids:
                given = [encoding.tokens for encoding in encodings]
        models: list[Any] = [call.module for call in self._calls if is_model(call.module)]
        for checkpoint in filter(None, (model.config.name_or_path for model in models)):
            tokenizer = self._tokenizer(checkpoint)
            if tokenizer is not None and max(map(max, ids)) < len(tokenizer):
                tokens = [tokenizer.convert_ids_to_tokens(row) for row in ids]
                if given in (None, tokens):
                    return NodeNaming(tokens, [text_pieces(tokenizer, row) for row in tokens])
        return NodeNaming(given or [[str(token) for token in row] for row in ids])


def text_pieces(tokenizer: Any, tokens: Sequence[str]) -> list[str]:
    """The text that each token adds. One that holds only part of a character is an ellipsis."""
    pieces, start = [], 0
    for stop in range(1, len(tokens) + 1):
        # Whether a token begins with a space can depend on there being one before it.
        context = tokenizer.convert_tokens_to_string(["a"]) if start else ""
        text = tokenizer.convert_tokens_to_string([*["a"] * bool(start), *tokens[start:stop]])
        if text.endswith("\ufffd") and stop - start < _MOST_BYTES_OF_A_CHARACTER:
            pieces.append("…")
        else:
            pieces.append(text.removeprefix(context))
            start = stop
    return pieces


def _takes_raw_input(module: nn.Module) -> bool:
    return is_model(module) and bool(signature(module.forward).parameters.keys() & _RAW_INPUTS)


def _load_tokenizer(checkpoint: str) -> Any:
    """The checkpoint's tokenizer if it is on disk. Nothing is downloaded."""
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(
            checkpoint, local_files_only=True, trust_remote_code=False
        )
    except (OSError, ValueError, TypeError, ImportError):
        return None
    # Without its files, a tokenizer loads with special tokens only.
    return tokenizer if len(tokenizer) > len(set(tokenizer.all_special_ids)) else None


def _patches(config: Any, pixels: Tensor) -> list[str]:
    """The class token, any registers, then the patches by row and column."""
    size = getattr(config, "patch_size", None)
    if not isinstance(size, int):
        return []
    rows, columns = pixels.shape[-2] // size, pixels.shape[-1] // size
    registers = [f"[REG{i}]" for i in range(getattr(config, "num_register_tokens", 0))]
    return ["[CLS]", *registers, *(f"r{r}c{c}" for r in range(rows) for c in range(columns))]
