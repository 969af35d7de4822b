"""Times the real training loop."""

import dataclasses
import statistics
import tempfile
import time
from itertools import pairwise
from typing import Any

import lightning
import psutil
import torch

from simrl.config import Config
from simrl.config.schema import WandbSettings, WarmupSettings
from simrl.runs import RunFolder
from simrl.training.learner import Learner, Turn
from simrl.training.loop import Training

RANDOM_STEPS, UNTIMED_UPDATES = 128, 2


def bench(config: Config, steps: int = 12) -> dict[str, Any]:
    """The median seconds per agent step (act, simulate, render, store, update), and the whole run's projection.

    Steps are timed in pairs, because the actor and some objectives step on every second update.
    """
    warmup = WarmupSettings(RANDOM_STEPS, burst=False)
    training, clock = Training(dataclasses.replace(config, warmup=warmup, wandb=WandbSettings())), _Clock()
    with training.env, tempfile.TemporaryDirectory() as scratch:
        training.prepare(RunFolder(scratch), agent_steps=RANDOM_STEPS - 1 + UNTIMED_UPDATES + steps)
        training.run([clock])
    seconds = statistics.median(end - start for start, end in pairwise(clock.moments)) / 2
    footprint = training.footprint()
    return {
        "task": config.task,
        "device": training.learner.device.type,
        "precision": "bf16" if training.learner.bf16 else "float32",
        "seconds_per_step": round(seconds, 5),
        "frames": training.frames,
        "hours": round(seconds * training.agent_steps / 3600, 3),
        "memory_gb": round((clock.memory + footprint.replay_in_memory) / 1e9, 2),
        "disk_gb": round(footprint.disk / 1e9, 2),
    }


class _Clock(lightning.Callback):
    def __init__(self) -> None:
        self.moments: list[float] = []
        self.memory = 0

    def on_train_batch_end(self, _: Any, learner: Learner, outputs: Any, turn: Turn, index: int) -> None:  # type: ignore[override]
        if turn.sample is not None and learner.progress.updates % 2 == 0:
            if learner.device.type == "cuda":
                torch.cuda.synchronize()
            self.moments.append(time.perf_counter())
            self.memory = max(self.memory, psutil.Process().memory_info().rss)
