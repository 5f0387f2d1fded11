"""Opening finished or unfinished runs as models."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import torch

from decurve import runs
from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.progress import say
from decurve.random_state import generators_kept
from decurve.train.config.layering import flatten
from decurve.train.config.schema import Config
from decurve.train.config.user_code import Builder, as_stored, is_user_code, name_of, require_named
from decurve.train.model import Ensemble, Model
from decurve.train.run_folder import RunFolder
from decurve.train.task_network import About


def load(
    run: StrPath | Sequence[StrPath],
    *,
    last: bool = False,
    device: str | torch.device = "cpu",
    model: Builder | str | None = None,
    imports: Collection[str] = (),
) -> Model | Ensemble:
    """Open the trained model of a run, in evaluation mode.

    Args:
        run: The folder of a run. A folder of folds or seeds, or a list of runs, is an ensemble.
        last: Take the weights of the last step, instead of those of the best epoch.
        device: Where the model is to run.
        model: The function that builds your own model, or its name as "module:function".
        imports: The modules of your own parts. Code that only the run names is never imported.

    Returns:
        A `Model`, or an `Ensemble` of several.

    Examples:
        >>> load("runs/first").predict(["CCO", "c1ccccc1N"])  # doctest: +SKIP
    """
    place = _usable(device)
    given = [run] if isinstance(run, str | os.PathLike) else list(run)
    if not given:
        raise DecurveError("Name at least one run.")
    members: list[Model] = []
    for folder in map(Path, given):
        within = [_opened(each, last, model, imports).to(place).eval() for each in _runs(folder)]
        _require_one_setting(folder, within)
        members += within
    if model is not None and not any(
        is_user_code(each.config.model.name or "") for each in members
    ):
        raise DecurveError(f"The run's model is {members[0].config.model.name}, not one of yours.")
    return members[0] if len(members) == 1 else Ensemble(members)


def _runs(folder: Path) -> list[RunFolder]:
    if (own := RunFolder(folder)).checkpoint.exists():
        return [own]
    found = [each for each in map(RunFolder, runs.runs_within(folder)) if each.checkpoint.exists()]
    if not found:
        raise DecurveError(f"{folder} has no {own.checkpoint.name}. Name the folder of a run.")
    return found


def _opened(
    folder: RunFolder, last: bool, model: Builder | str | None, imports: Collection[str]
) -> Model:
    saved = folder.read_checkpoint()
    assert saved is not None
    config: Config = saved["config"]
    settings, build = as_stored(flatten(config.given())), None
    if model is not None and is_user_code(config.model.name or ""):
        # The function may have moved since. Its weights show whether it is still the same.
        name, build = name_of(model), None if isinstance(model, str) else model
        settings["model.name"] = name
        config = config.model_copy(update={"model": config.model.model_copy(update={"name": name})})
    require_named(settings, imports)
    with generators_kept():
        opened = Model(config, About(**saved["about"]), build)
    load_weights(opened, saved["last" if last else "best"], folder)
    if last:
        opened.about.validation = None  # Those errors are the best epoch's.
    if not (progress := saved["progress"])["final"]:
        done = f"{len(progress['history'])} of {config.train.epochs} epochs"
        say(f"{folder.path} is not fully trained: its checkpoint has {done}.")
    return opened


def load_weights(model: Model, weights: dict[str, torch.Tensor], folder: RunFolder) -> None:
    """Give a model the weights from a run's checkpoint, or say why they do not fit."""
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        reason = str(error).splitlines()[1:2] or [str(error)]
        raise DecurveError(
            f"The weights in {folder.path} do not fit the model {model.config.model.name}, whose "
            f"code may have changed: {reason[0].strip()[:300]}"
        ) from error


def _require_one_setting(folder: Path, members: Sequence[Model]) -> None:
    """The runs within one folder are averaged only if they differ in nothing but seed and fold."""
    first, *others = (flatten(member.config.identity()) for member in members)
    for other in others:
        changed = [key for key in first | other if first.get(key) != other.get(key)]
        if keys := [key for key in changed if key not in ("seed", "data.fold", "data.split_seed")]:
            raise DecurveError(
                f"{folder} holds runs that differ in {keys[0]}. Name the folder of one run, or of "
                "one setting's seeds or folds."
            )
    count = members[0].config.data.folds or 0
    if len(members) < count and not RunFolder(folder).checkpoint.exists():
        say(f"{folder} has only {len(members)} of its {count} folds so far.")


def _usable(device: str | torch.device) -> torch.device:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise DecurveError(f"Cannot use the device {str(device)!r}: {reason}") from error
    return torch.device(device)
