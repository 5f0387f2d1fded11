"""A sweep's file, expanded into its runs: variants × grid × seeds × folds."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from decurve.errors import DecurveError
from decurve.files import StrPath
from decurve.train.config.layering import (
    FlatConfig,
    check,
    configure,
    flat_settings,
    flatten,
    overlay,
    with_absolute_paths,
)
from decurve.train.config.schema import Config, Section

_MOST_SETTINGS = 10_000


class Sweep(Section):
    seeds: Annotated[list[int], Field(min_length=1)] | None = None
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)


class SweepFile(Section):
    sweep: Sweep = Sweep()


class Job(NamedTuple):
    """One run. `labels` are its variant and grid values, which all seeds and folds share."""

    setting: str
    labels: dict[str, Any]
    config: Config

    @property
    def folder(self) -> Path:
        fold = f"fold-{self.config.data.fold}" if self.config.data.fold else ""
        return Path(self.setting, f"seed-{self.config.seed}", fold)

    def by_fold(self) -> list["Job"]:
        """One job for each fold, if this one is a whole cross-validation."""
        if self.config.data.fold or not (count := self.config.data.folds):
            return [self]
        return [self._replace(config=self.config.of_fold(k)) for k in range(1, count + 1)]


def expand(
    source: Mapping[str, Any] | StrPath,
    overrides: Mapping[str, Any] | None,
    model_name: str | None = None,
    imports: Collection[str] = (),
) -> list[Job]:
    """The runs of a sweep. `model_name` is the model wherever no variant or grid names another."""
    base = overlay(flat_settings(source), flat_settings({"model.name": model_name}))
    flags = flat_settings(overrides)
    sweep = check(SweepFile, {"sweep": base.pop("sweep", {})}).sweep
    beside = Path() if isinstance(source, Mapping) else Path(source).parent
    jobs = []
    for variant, point in product(sweep.variants or [""], _points(sweep.grid, flags)):
        changes = with_absolute_paths(flatten(sweep.variants.get(variant, {})) | point, beside)
        if "seed" in changes:
            raise DecurveError("List a sweep's seeds as sweep.seeds.")
        config = configure(overlay(overlay(base, changes), flags), imports=imports)
        if config.machine.devices * config.machine.nodes > 1:
            raise DecurveError(
                "A sweep gives each run one device; remove machine.devices and nodes."
            )
        labels = ({"variant": variant} if variant else {}) | {
            key: PurePath(str(value)).name if key == "data.path" else value
            for key, value in point.items()
        }
        seeds = [config.seed] if "seed" in flags else sweep.seeds or [config.seed]
        for seed in seeds:
            jobs += Job(_name(labels), labels, configure(config, {"seed": seed})).by_fold()
    # Some file systems do not tell cases apart.
    folder, count = Counter(str(job.folder).casefold() for job in jobs).most_common(1)[0]
    if count > 1:
        raise DecurveError(f"{count} runs of the sweep would share the folder {folder}.")
    return jobs


def _points(grid: Mapping[str, Any], flags: FlatConfig) -> list[FlatConfig]:
    """Every combination of the grid's values. A flag fixes its key to one value."""
    axes, size = flatten(grid), 1
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise DecurveError(f"sweep.grid.{key} must be a list of values, not {values!r}.")
        size *= len(values)
    if size > _MOST_SETTINGS:
        raise DecurveError(f"The grid has {size:,} settings; the limit is {_MOST_SETTINGS:,}.")
    axes |= {key: [flags[key]] for key in axes if key in flags}
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _name(labels: Mapping[str, Any]) -> str:
    """A folder's name, such as `grit,width=32`."""
    bare = ("variant", "data.path", "model.name")
    parts = [str(v) if k in bare else f"{k.rpartition('.')[2]}={v}" for k, v in labels.items()]
    return ",".join(re.sub(r"[^\w.=+-]+", "_", part).strip("._") for part in parts) or "base"
