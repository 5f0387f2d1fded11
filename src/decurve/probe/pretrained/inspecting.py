"""`decurve.inspect`: measuring a pretrained model's attention on some texts or images."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from decurve import trace
from decurve.checks import check_count
from decurve.errors import DecurveError, require
from decurve.files import StrPath
from decurve.graph import Propagation
from decurve.parallel import core_count
from decurve.probe.calling import copy_to
from decurve.probe.capturing import capture
from decurve.probe.probing import refuse_trainers_folder, start_new_trace, stored_options
from decurve.report.inspection.result import Inspection
from decurve.trace.folder import check_room
from decurve.trace.provenance import StepOrigin

if TYPE_CHECKING:
    from decurve.probe.pretrained.inputs import Input

Chat = Sequence[Mapping[str, Any]]


def inspect(
    model: Any,
    text: str | Chat | Sequence[str | Chat] | None = None,
    *,
    image: Any = None,
    out: StrPath | None = None,
    tokens: int | None = None,
    processor: Any = None,
    device: str | None = None,
    jobs: int | None = None,
    **options: Any,
) -> Inspection:
    """Measure every attention head of a Hugging Face model on a text or an image.

    It writes `report.html`, `flow.csv` with a row for each head, `pairs.csv` with a row for each
    solved pair, and `layers.csv` for whole layers and the whole model. No code from the hub runs.

    Args:
        model: a name on the hub, a folder, or a model that is already loaded. The name or folder
            of a LoRA adapter, or a `PeftModel`, stands for its base model with that adapter.
        text: a text, a chat, or a list of these. Each is one graph. A chat is a list of messages
            such as `{"role": "user", "content": "Hello"}`, which the model's template writes out.
        image: instead of a text: an image file, a PIL image or an array, or a list of these.
        out: the folder to write. By default it is a new temporary one. An earlier inspection in it
            is moved to `earlier-N/`.
        tokens: keep only this many tokens of each text.
        processor: the tokenizer or image processor, if it is not the checkpoint's own.
        device: where a model that is given by name runs, such as "cuda". By default on the CPU.
        jobs: how many cores measure. By default all do.
        **options: options of `decurve.trace.measure`, such as `layers=[0, 5]`.

    Returns:
        The finding and the tables. A notebook shows it as pictures.

    Examples:
        >>> seen = inspect("openai-community/gpt2", "The cat sat on the mat.")  # doctest: +SKIP
        >>> seen.finding.sinks  # doctest: +SKIP
        ("'The' (token 0)",)
    """
    require("pretrained", "Inspecting a pretrained model")
    from decurve.probe.pretrained import adapters, inputs, model_loading

    if (text is None) == (image is None):
        raise DecurveError("Give the model either a text or an image.")
    given = image if text is None else text
    is_list = isinstance(given, list | tuple) and not inputs.is_chat(given)
    if not (several := list(given) if is_list else [given]):
        raise DecurveError("The list of inputs is empty.")
    tokens = None if tokens is None else check_count("tokens", tokens, least=2)
    options, for_images = stored_options(options), text is None
    core_count(jobs)
    if out is not None:
        refuse_trainers_folder(out)
        check_room(out, [each for each in several if for_images and isinstance(each, str | Path)])
    # The weights load last, so that a mistake in anything else shows at once.
    model = adapters.without_wrapper(model)
    config = model_loading.load_config(model)
    processor = model_loading.load_processor(model, for_images) if processor is None else processor
    if for_images:
        encoded = [inputs.image_input(each, processor) for each in several]
    else:
        encoded = [inputs.text_input(each, processor, config, tokens) for each in several]
    name = model_loading.checkpoint_name(model)
    network = model_loading.load_model(model, for_images, device)
    layers: list[Propagation] = []
    images = {}
    for each in encoded:
        first = max((p.graph + 1 for p in layers), default=0)
        found = capture(network, _taken_by(network, each.arguments))
        layers += [replace(_named(p, each), graph=first + p.graph) for p in found]
        if each.pixels is not None and found[0].patches is not None:
            images[first] = each.pixels
    folder = Path(mkdtemp(prefix="decurve-") if out is None else out)
    start_new_trace(folder)
    trace.write_step(folder, 0, layers, (), StepOrigin(uuid4().hex, (), options), images)
    del network, layers, found
    trace.measure(folder, jobs=jobs)
    inspection = Inspection(folder, Path(name).name or None)
    inspection.repeat_controls(jobs, save=True)
    return inspection.write()


def _named(layer: Propagation, given: "Input") -> Propagation:
    """A layer with the tokens of its text, which the model's own checkpoint may not know."""
    is_on_tokens = layer.num_nodes == len(given.tokens)
    return replace(layer, names=given.tokens, pieces=given.pieces) if is_on_tokens else layer


def _taken_by(network: Any, arguments: Mapping[str, Any]) -> Any:
    """A copy of the arguments on the network's device, without those that it does not know."""
    taken = copy_to(arguments, next(network.parameters()).device)
    for name in set(arguments) - set(signature(network.forward).parameters):
        del taken[name]
    return taken
