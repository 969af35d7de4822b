"""The processes of one run, as `fabric run` starts them."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from simrl.errors import UserError

PRECISIONS = {"32": "32", "32-true": "32", "bf16": "bf16", "bf16-mixed": "bf16"}
# The others wait for as long as the first rank evaluates.
PATIENCE = timedelta(days=1)


class Ranks:
    """This process's place among `count` that train one run. The first writes the run's files."""

    def __init__(self, count: int = 1) -> None:
        if count > 1 and not (distributed.is_initialized() and distributed.get_world_size() == count):
            raise UserError(
                f"This run has {count} ranks. Start it with: fabric run --devices {count} $(which simrl) fit"
            )
        self.count, self.index = count, distributed.get_rank() if count > 1 else 0
        self.first, self._launcher = self.index == 0, os.getppid()
        self.on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", count)) if count > 1 else 1

    @property
    def abandoned(self) -> bool:
        """Whether the launcher has died. It passes on only SIGINT and SIGTERM, and the ranks would outlive it."""
        return self.count > 1 and os.getppid() != self._launcher

    def gather[Value](self, value: Value) -> list[Value]:
        """Every rank's `value`, in order of rank. It waits for them all."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values

    def wait(self) -> None:
        self.gather(None)

    def own_seed(self, seed: int) -> int:
        return seed + self.index * 2**48


@contextlib.contextmanager
def launched_by_fabric() -> Iterator[dict[str, Any]]:
    """Joins the other ranks, and gives the settings that the launcher's flags stand for. `Trainer` ignores them."""
    flags, count = os.environ, int(os.environ["WORLD_SIZE"])
    settings: dict[str, Any] = {"ranks": count}
    if not (strategy := flags.get("LT_STRATEGY", "ddp")).startswith(("ddp", "single_device")):
        raise UserError(f"simrl spreads a run as DDP does. Leave out --strategy {strategy}.")
    if precision := flags.get("LT_PRECISION"):
        if precision not in PRECISIONS:
            raise UserError(f"simrl does not train in --precision {precision}. Choose from: {', '.join(PRECISIONS)}.")
        settings["precision"] = PRECISIONS[precision]
    if accelerator := flags.get("LT_ACCELERATOR"):
        settings["device"] = "cuda" if accelerator == "gpu" else accelerator
    if on_gpu := accelerator != "cpu" and torch.cuda.device_count() > 0:
        # With one GPU in sight, learning and rendering both take it.
        flags["CUDA_VISIBLE_DEVICES"] = own_gpu(
            flags["LT_DEVICES"], int(flags["LOCAL_RANK"]), flags.get("CUDA_VISIBLE_DEVICES")
        )
    distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo", timeout=PATIENCE)
    with contextlib.ExitStack() as stack:
        if distributed.get_rank():
            stack.enter_context(contextlib.redirect_stdout(None))
        yield settings
    distributed.destroy_process_group()


def own_gpu(devices: str, local_rank: int, visible: str | None) -> str:
    """The CUDA name of a rank's GPU, where `devices` is a count such as `2` or a list such as `1,3`."""
    index = int(re.findall(r"\d+", devices)[local_rank]) if re.search(r"[,\[]", devices) else local_rank
    return visible.split(",")[index] if visible else str(index)
