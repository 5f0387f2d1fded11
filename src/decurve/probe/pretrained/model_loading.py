"""Loading a Hugging Face model, with its tokenizer or image processor and any adapter.

No code from the hub is ever run, and weights are read as tensors alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from decurve.errors import DecurveError
from decurve.probe.pretrained.adapters import add_adapter, base_checkpoint
from decurve.probe.readers.huggingface import is_model
from decurve.progress import is_quiet, say


def load_processor(model: Any, for_images: bool) -> Any:
    """The tokenizer or the image processor that belongs to a model, or to a model's name."""
    name = checkpoint_name(model)
    if not name:
        raise DecurveError("This model has no checkpoint, so give its tokenizer as `processor`.")
    if not is_model(model) and not _has_own(name, "preprocessor" if for_images else "tokenizer"):
        name = _base_of(name)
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
    with _explained(name := _base_of(checkpoint_name(model))):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_model(model: Any, for_images: bool, device: str | None) -> Any:
    """The part of a model that reads a text or an image, without the head that predicts."""
    if not is_model(model):
        given = checkpoint_name(model)
        with _explained(name := _base_of(given)):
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
        with _explained(given):
            if name != given:
                add_adapter(model, given)
            model.to(target)
        if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
            raise DecurveError(f"The checkpoint {name} lacks weights, such as {missing[0]}.")
    model = model.base_model
    if model.config.is_encoder_decoder:
        say("This model has an encoder and a decoder. Its encoder is inspected.")
        return model.get_encoder()
    return getattr(model, "vision_model" if for_images else "text_model", model)


def _base_of(name: str) -> str:
    """The checkpoint that holds a model's own weights. An adapter names another than itself."""
    with _explained(name):
        return base_checkpoint(name) or name


def _has_own(name: str, part: str) -> bool:
    """Whether a checkpoint has its own "tokenizer" or "preprocessor", which an adapter may lack."""
    with suppress(OSError, ValueError):
        return bool(cached_file(name, f"{part}_config.json"))
    return False


def checkpoint_name(model: Any) -> str:
    if is_model(model):
        return str(model.config.name_or_path)
    if not isinstance(model, str | PathLike):
        raise DecurveError(
            f"Expected a Hugging Face model, its name or its folder, not a {type(model).__name__}. "
            "`decurve.Probe` takes any torch module."
        )
    return str(fspath(model))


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
