"""The processes that share a run, through Lightning Fabric. Rank 0 leads: it alone writes."""

import logging
from collections.abc import Callable
from typing import Literal, TypeVar, cast

import torch
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.strategies.ddp import DDPStrategy
from torch import Tensor, distributed, nn

from decurve.errors import DecurveError
from decurve.progress import mute, say
from decurve.train.config.schema import MachineSection

Value = TypeVar("Value")

# These presets tell neighbourhoods apart by their sums, and in bfloat16 300 + 1 is 300.
_INJECTIVE_PREFIXES = "expgnn", "gin"


class Ranks:
    """Starts the other ranks, or joins those that a launcher such as torchrun or srun started.

    Ranks that Fabric starts run the whole command again, so nothing is written before this.
    """

    def __init__(
        self, machine: MachineSection, *, model_name: str = "", has_user_code: bool = False
    ) -> None:
        logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
        accelerator = _accelerator(machine)
        alone = machine.devices * machine.nodes == 1
        try:
            self.fabric = Fabric(
                accelerator=accelerator,
                devices=machine.devices,
                num_nodes=machine.nodes,
                # The user's own model may have parameters that get no gradient.
                strategy="auto" if alone else DDPStrategy(find_unused_parameters=has_user_code),
                precision=_precision(machine, accelerator, model_name),
                # A lone run is no rank of the SLURM or MPI job that it may be part of.
                plugins=LightningEnvironment() if alone else None,
            )
            self.fabric.launch()
        except ValueError as error:
            raise DecurveError(f"Cannot start the ranks: {error}") from error
        self.rank, self.count = self.fabric.global_rank, self.fabric.world_size
        self.device = self.fabric.device
        self.leads = self.rank == 0
        # Flags travel between the CPUs, since reading one from a GPU would wait for its work.
        self._hosts = distributed.new_group(backend="gloo") if self.count > 1 else None
        if not self.leads:
            mute()

    def lead(self, work: Callable[[], Value]) -> Value:
        """The leader does `work` and all get its result. If it fails, the leader says why."""
        try:
            result = work() if self.leads else None
        except DecurveError:
            self.fabric.broadcast((False, None))
            raise
        succeeded, result = self.fabric.broadcast((True, result))
        if not succeeded:
            # Were this rank to fail too, its launcher could kill the leader before it has spoken.
            raise SystemExit(0)
        return cast(Value, result)

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value, in the order of the ranks."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values

    def leaders_flag(self, flag: bool) -> bool:
        """The leader's value of a flag, without waiting for any device."""
        if self.count == 1:
            return flag
        shared = torch.tensor(int(flag))
        distributed.broadcast(shared, src=0, group=self._hosts)
        return bool(shared)

    def total(self, values: Tensor) -> Tensor:
        """The sum of a tensor over all ranks."""
        return cast(Tensor, self.fabric.all_reduce(values, reduce_op="sum"))

    def share_buffers(self, module: nn.Module) -> None:
        """Give every rank the leader's batch-norm statistics, which are those that are saved."""
        if self.count > 1:
            for buffer in module.buffers():
                distributed.broadcast(buffer, src=0)


def is_follower() -> bool:
    """Whether this process is a rank other than the leader."""
    return (
        distributed.is_available() and distributed.is_initialized() and distributed.get_rank() > 0
    )


def gpu_count() -> int:
    """The cards that this build of torch can reach. The driver counts those that it cannot, too."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _why_no_gpu(machine: MachineSection) -> str | None:
    if not gpu_count():
        return "its driver does not suit this build of torch."
    # Only a kernel shows that a card is too old. Every rank's trial would take the first's memory.
    if machine.devices == 1:
        try:
            torch.ones(1, device="cuda").add(1).item()
        except RuntimeError as error:
            return str(error).partition("\n")[0]
    return None


def _accelerator(machine: MachineSection) -> str:
    if machine.accelerator == "cpu":
        return "cpu"
    found = gpu_count()
    if machine.accelerator == "auto" and (trouble := _why_no_gpu(machine)) is not None:
        if torch.cuda.device_count():
            say(f"Training on the CPU, because torch cannot use this machine's GPU: {trouble}")
        return "cpu"
    if machine.devices > found:
        raise DecurveError(f"The run needs {machine.devices} CUDA devices; torch can use {found}.")
    return "cuda"


def _precision(
    machine: MachineSection, accelerator: str, model_name: str
) -> Literal["32-true", "bf16-mixed"]:
    if machine.precision != "auto":
        return machine.precision
    native = accelerator == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16-mixed" if native and not model_name.startswith(_INJECTIVE_PREFIXES) else "32-true"
