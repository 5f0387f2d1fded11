"""LoRA and other adapters of the `peft` library, saved or loaded."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers.utils import find_adapter_config_file

from decurve.errors import DecurveError
from decurve.probe.recorder import comes_from

# What `peft` puts before the name of each saved weight.
_WRAPPER = "base_model.model."


def without_wrapper(model: Any) -> Any:
    """The model within a `PeftModel`, whose layers hold the adapter. Any other is left as it is."""
    if not comes_from(model, "peft.peft_model"):
        return model
    _check_lies_in_the_layers(model.active_peft_config)
    return model.get_base_model()


def base_checkpoint(name: str) -> str | None:
    """The model that a saved adapter was trained on, or None if `name` is no adapter."""
    if (file := find_adapter_config_file(name)) is None:
        return None
    if not (base := json.loads(Path(file).read_bytes()).get("base_model_name_or_path")):
        raise DecurveError(
            "this adapter does not name its base model. Load both yourself, and pass the "
            "`PeftModel` to `decurve.inspect`."
        )
    return str(base)


def add_adapter(model: Any, name: str) -> None:
    """Put the adapter that is saved under `name` into a model that has no head for predicting."""
    import peft

    config = peft.PeftConfig.from_pretrained(name)
    _check_lies_in_the_layers(config)
    saved = peft.load_peft_weights(name, device="cpu")
    # An adapter that was trained beside a head names its layers from one level further up.
    whole, prefix = model, model.base_model_prefix
    if not hasattr(model, prefix) and any(key.startswith(f"{_WRAPPER}{prefix}.") for key in saved):
        whole = torch.nn.ModuleDict({prefix: model})
        whole.config = model.config
    parts = tuple(f"{_WRAPPER}{part}." for part, _ in whole.named_children())
    weights = {key.removeprefix(_WRAPPER): w for key, w in saved.items() if key.startswith(parts)}
    _fit_vocabulary(model, whole, weights)
    # Layers that were trained in full are plain weights here.
    config.modules_to_save = None
    peft.inject_adapter_in_model(config, whole)
    loaded = peft.set_peft_model_state_dict(whole, weights)
    unset = [key for key in loaded.missing_keys if ".default" in key]
    if strays := [*loaded.unexpected_keys, *unset]:
        raise DecurveError(f"the adapter does not fit its base model, as at {strays[0]}.")


def _fit_vocabulary(model: Any, whole: Any, weights: dict[str, torch.Tensor]) -> None:
    """An adapter that was trained with new tokens brings the embeddings of all tokens."""
    for name, module in list(whole.named_modules()):
        if isinstance(module, torch.nn.Embedding) and module is model.get_input_embeddings():
            for key in weights.keys() & {f"{name}.weight", f"{name}.base_layer.weight"}:
                model.resize_token_embeddings(len(weights[key]), mean_resizing=False)


def _check_lies_in_the_layers(config: Any) -> None:
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise DecurveError(
            "This adapter works through tokens of its own. `inspect` takes those that change a "
            "model's layers for every token, such as LoRA."
        )
