"""Texts, chats and images as the arguments of a Hugging Face model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import torch
from jinja2 import TemplateError
from numpy.typing import NDArray
from PIL import Image, ImageOps

from decurve.errors import DecurveError
from decurve.probe.readers.huggingface import text_pieces

# A head's weights and its distances each take memory in proportion to the square of this.
MOST_TOKENS = 2048


@dataclass(frozen=True, eq=False)
class Input:
    """The arguments of one forward pass.

    An image has `pixels` (height, width, 3). A text has `tokens`, and the `pieces` of the text that
    they stand for.
    """

    arguments: Mapping[str, Any]
    pixels: NDArray[np.uint8] | None = None
    tokens: tuple[str, ...] = ()
    pieces: tuple[str, ...] = ()


def is_chat(text: Any) -> bool:
    """Whether this is a list of messages, as against a list of texts."""
    return isinstance(text, list | tuple) and bool(text) and isinstance(text[0], Mapping)


def text_input(text: Any, tokenizer: Any, config: Any, tokens: int | None) -> Input:
    """The tokens of a text or a chat, or the first `tokens` of them. Too many are refused."""
    if isinstance(text, str):
        before, after = _special_ends(tokenizer)
    elif is_chat(text):
        text, before, after = _written_out(text, tokenizer), [], []
    else:
        raise DecurveError(
            f"A text must be a string or a list of chat messages, not a {type(text).__name__}."
        )
    own = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    # A text that has the model's first or last token already does not get it twice.
    ids = own if own[: len(before)] == before else before + own
    ids = ids[: -len(after)] if after and ids[-len(after) :] == after else ids
    ids = (ids[: tokens - len(after)] if tokens else ids) + after
    positions = getattr(config.get_text_config(), "max_position_embeddings", None) or MOST_TOKENS
    if len(ids) > (most := min(positions, tokenizer.model_max_length, MOST_TOKENS)):
        raise DecurveError(
            f"The text has {len(ids):,} tokens, and at most {most:,} can be inspected in this "
            f"model. Keep the first ones with --tokens {most}."
        )
    if len(ids) < 2 or not text.strip():
        raise DecurveError(f"Curvature is between two tokens, and the text {text!r} is too short.")
    names, row = tokenizer.convert_ids_to_tokens(ids), torch.tensor([ids])
    arguments = {"input_ids": row, "attention_mask": torch.ones_like(row)}
    return Input(arguments, None, tuple(names), tuple(text_pieces(tokenizer, names)))


def _special_ends(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The tokens that a tokenizer puts before any text, and those that it puts after."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    own = np.flatnonzero(np.equal(encoded["special_tokens_mask"], 0))
    return encoded["input_ids"][: own[0]], encoded["input_ids"][own[-1] + 1 :]


def _is_message(message: Any) -> bool:
    """A template would write a list of parts out as it stands. A call of a tool has no content."""
    if not (isinstance(message, Mapping) and "role" in message):
        return False
    return isinstance(message.get("content"), str) or "tool_calls" in message


def _written_out(messages: Sequence[Any], tokenizer: Any) -> str:
    """A chat as the model reads it. After a user's message, that includes the cue to answer."""
    if not all(map(_is_message, messages)):
        raise DecurveError('A chat message must look like {"role": "user", "content": "Hello"}.')
    if not getattr(tokenizer, "chat_template", None):
        raise DecurveError("This model's tokenizer has no chat template, so give it a plain text.")
    is_open = messages[-1]["role"] != "assistant"
    try:
        chat = [dict(each) for each in messages]
        return str(
            tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=is_open)
        )
    except (TemplateError, TypeError, ValueError) as error:
        raise DecurveError(f"The model's chat template refuses these messages: {error}") from error


def image_input(image: Any, processor: Any) -> Input:
    """An image file, a PIL image or an array, as the model sees it."""
    try:
        if isinstance(image, str | PathLike):
            with Image.open(image) as opened:
                picture = ImageOps.exif_transpose(opened)
        else:
            picture = (
                image if isinstance(image, Image.Image) else Image.fromarray(np.asarray(image))
            )
    except (OSError, ValueError, TypeError, Image.DecompressionBombError) as error:
        raise DecurveError(f"Cannot read the image: {error}") from error
    if picture.mode.startswith("I;16"):  # Pillow would clip these to 255.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    # What is transparent is shown on white, whatever colour its pixels hold.
    white = Image.new("RGBA", picture.size, "white")
    picture = Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    plain = processor(images=picture, do_normalize=False, do_rescale=False, return_tensors="np")
    pixels = np.moveaxis(plain["pixel_values"][0], 0, -1).round().clip(0, 255).astype(np.uint8)
    return Input(processor(images=picture, return_tensors="pt"), pixels)
