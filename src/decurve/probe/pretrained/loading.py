"""Loading a Hugging Face model, and turning texts and images into its inputs.

No code from the hub is ever run, and weights are read as tensors alone.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageOps

from decurve.errors import DecurveError
from decurve.probe.readers.huggingface import is_model
from decurve.progress import is_quiet, say

# A head's weights and its distances each take memory in proportion to the square of this.
MOST_TOKENS = 2048


@dataclass(frozen=True, eq=False)
class Input:
    """The arguments of one forward pass and, for an image, the pixels (height, width, 3)."""

    arguments: Mapping[str, Any]
    pixels: NDArray[np.uint8] | None = None


def load_processor(model: Any, for_images: bool) -> Any:
    """The tokenizer or the image processor that belongs to a model, or to a model's name."""
    name = checkpoint_name(model)
    if not name:
        raise DecurveError("This model has no checkpoint, so give its tokenizer as `processor`.")
    if for_images:
        with _explained(f"an image processor for {name}"):
            # The plain one needs no torchvision, and gives the same pixels on every machine.
            from transformers.models.auto.image_processing_auto import AutoImageProcessor

            return AutoImageProcessor.from_pretrained(name, trust_remote_code=False, backend="pil")
    with _explained(f"a tokenizer for {name}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise DecurveError(f"{name} has no tokenizer's files, so it cannot read a text.")
    return tokenizer


def load_config(model: Any) -> Any:
    if is_model(model):
        return model.config
    with _explained(checkpoint_name(model)):
        return transformers.AutoConfig.from_pretrained(
            checkpoint_name(model), trust_remote_code=False
        )


def load_model(model: Any, for_images: bool, device: str | None) -> Any:
    """The part of a model that reads a text or an image, without the head that predicts."""
    if not is_model(model):
        with _explained(name := checkpoint_name(model)):
            target = torch.device(device or "cpu")
            # Half precision would round away small weights, and is slow on a CPU.
            dtype = torch.float32 if target.type == "cpu" else "auto"
            model, loaded = transformers.AutoModel.from_pretrained(
                name,
                trust_remote_code=False,
                weights_only=True,
                dtype=dtype,
                output_loading_info=True,
            )
            model.to(target)
        if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
            raise DecurveError(f"The checkpoint {name} lacks weights, such as {missing[0]}.")
    model = model.base_model
    if model.config.is_encoder_decoder:
        say("This model has an encoder and a decoder. Its encoder is inspected.")
        return model.get_encoder()
    return getattr(model, "vision_model" if for_images else "text_model", model)


def checkpoint_name(model: Any) -> str:
    if is_model(model):
        return str(model.config.name_or_path)
    if not isinstance(model, str | PathLike):
        raise DecurveError(
            f"Expected a Hugging Face model, its name or its folder, not a {type(model).__name__}. "
            "`decurve.Probe` takes any torch module."
        )
    return str(fspath(model))


def text_input(text: Any, tokenizer: Any, config: Any, tokens: int | None) -> Input:
    """A text's tokens, or the first `tokens` of them. A text that is too long is refused."""
    if not isinstance(text, str):
        raise DecurveError(f"A text must be a string, not a {type(text).__name__}.")
    cut = {"truncation": True, "max_length": tokens} if tokens else {}
    encoded = tokenizer(text, return_tensors="pt", verbose=False, **cut)
    length = encoded["input_ids"].shape[1]
    positions = getattr(config.get_text_config(), "max_position_embeddings", None) or MOST_TOKENS
    if length > (most := min(positions, tokenizer.model_max_length, MOST_TOKENS)):
        raise DecurveError(
            f"The text has {length:,} tokens, and at most {most:,} can be inspected in this model. "
            f"Keep the first ones with --tokens {most}."
        )
    if length < 2 or not text.strip():
        raise DecurveError(f"Curvature is between two tokens, and the text {text!r} is too short.")
    return Input(encoded)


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


@contextmanager
def _explained(what: str) -> Iterator[None]:
    """Turn a failure to load into one message, and keep the library's own reports quiet."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    if hides_bars := is_quiet() and logging.is_progress_bar_enabled():
        logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Each library beneath transformers has errors of its own.
        if "trust_remote_code" in str(error):
            raise DecurveError(
                f"Cannot load {what}: it needs code of its own, which decurve never runs. If you "
                "trust that code, load the model yourself and pass it to `decurve.inspect`."
            ) from error
        reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise DecurveError(f"Cannot load {what}: {reason}") from error
    finally:
        logging.set_verbosity(verbosity)
        if hides_bars:
            logging.enable_progress_bar()
