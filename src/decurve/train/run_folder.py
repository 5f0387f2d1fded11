"""A run's folder: who may write to it, what it must match, and the files that are in it."""

import io
import pickle
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomlkit
import torch
from filelock import FileLock, Timeout

from decurve import runs
from decurve.errors import DecurveError
from decurve.files import StrPath, atomic_write
from decurve.train.config.layering import FlatConfig, flatten
from decurve.train.config.migration import implied_settings, migrated
from decurve.train.config.schema import Config


class RunFolder:
    """Reads and writes the files of one run. What an earlier release wrote is migrated."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.checkpoint = self.path / "checkpoint.pt"

    def fold(self, number: int) -> "RunFolder":
        return RunFolder(self.path / f"fold-{number}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes out. The system frees the lock of a process that dies."""
        with ExitStack() as held:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(self.path / ".lock", timeout=0))
            except Timeout:
                raise DecurveError(
                    f"Another process is working in {self.path}. "
                    "Wait for it, stop it, or choose another folder."
                ) from None
            except OSError as error:
                raise DecurveError(f"Cannot write in {self.path}: {error.strerror}.") from error
            yield

    @contextmanager
    def claimed(self, config: Config, fingerprint: str) -> Iterator[None]:
        """Hold the folder for this run, if it is empty or has the same run."""
        self.check(config, fingerprint)
        with self.locked():
            if not self.check(config, fingerprint):
                record = {"config": config.given(), "data_fingerprint": fingerprint}
                packages = {name: version(name) for name in ("decurve", "torch", "torch_geometric")}
                self.write_json("run.json", record | {"versions": packages})
            if not (self.path / "config.toml").exists():
                self._write("config.toml", tomlkit.dumps(config.given()).encode())
            for half_written in self.path.glob(f".????????.{self.checkpoint.name}"):
                half_written.unlink()
            yield

    def check(self, config: Config, fingerprint: str | None = None) -> bool:
        """Whether this run has begun here. A folder that holds anything else is refused."""
        if (record := self.read_json("run.json")) is None:
            self.require_empty()
            return False
        old = flatten(migrated(record["config"], self.implied_settings()).identity())
        new = flatten(config.identity())
        changes = [
            f"{key} is {old.get(key, 'unset')} there and {new.get(key, 'unset')} here"
            for key in old | new
            if old.get(key) != new.get(key)
        ]
        if changes:
            raise DecurveError(
                f"{self.path} holds a run with another config: {'; '.join(changes)}. Choose "
                f"another folder, or resume it with --config {self.path / 'config.toml'}."
            )
        if fingerprint not in (None, record["data_fingerprint"]):
            raise DecurveError(f"{self.path} holds a run on other data. Choose another folder.")
        return True

    def implied_settings(self) -> FlatConfig:
        """What a run that an earlier release began here took for granted, as explicit settings."""
        record = self.read_json("run.json")
        if record is None or record["format"] == runs.FORMAT:
            return {}
        saved = self.read_checkpoint() or self.fold(1).read_checkpoint()
        return implied_settings(record["format"], saved and saved["about"])

    def finished(self) -> runs.Metrics | None:
        """The metrics, if training has come to its end."""
        metrics = runs.read_metrics(self.path)
        return metrics if runs.is_finished(metrics) else None

    def require_empty(self) -> None:
        """Refuse a folder that holds anything but hidden files."""
        if self.path.is_file():
            raise DecurveError(f"{self.path} is a file. A run needs a folder of its own.")
        if other := next(self.path.glob("[!.]*"), None):
            raise DecurveError(
                f"{self.path} already holds other files, such as {other.name}. "
                "Choose a new or empty folder."
            )

    def read_json(self, name: str) -> dict[str, Any] | None:
        return runs.read_record(self.path / name)

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        runs.write_record(self.path / name, content)

    def read_checkpoint(self) -> dict[str, Any] | None:
        """The checkpoint, with its config as a `Config`; None if there is none yet."""
        if not self.checkpoint.exists():
            return None
        try:
            # torch does not look at the checksums that it writes.
            with zipfile.ZipFile(self.checkpoint) as archive:
                if archive.testzip() is not None:
                    raise zipfile.BadZipFile
            content = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, zipfile.BadZipFile, pickle.UnpicklingError) as error:
            raise DecurveError(
                f"{self.checkpoint} is damaged, or holds more than tensors and plain values."
            ) from error
        saved = runs.check_record(self.checkpoint, content)
        implied = implied_settings(saved["format"], saved["about"])
        return saved | {"config": migrated(saved["config"], implied)}

    def write_checkpoint(self, content: Mapping[str, Any]) -> None:
        # Through memory, since torch's own writer hides the cause when a disk is full.
        buffer = io.BytesIO()
        torch.save({"format": runs.FORMAT, **content}, buffer)
        self._write(self.checkpoint.name, buffer.getvalue())

    def _write(self, name: str, content: bytes) -> None:
        with atomic_write(self.path / name) as scratch:
            scratch.write_bytes(content)
