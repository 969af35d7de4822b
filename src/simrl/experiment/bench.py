"""Times the real training loop."""

import dataclasses
import math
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

    Steps are timed in pairs, because the actor and some objectives step on every second update. An on-policy agent's
    are timed in whole rollouts, after a random one and an untimed one.
    """
    warmup = WarmupSettings(RANDOM_STEPS, burst=False)
    training = Training(dataclasses.replace(config, warmup=warmup, wandb=WandbSettings()))
    if training.on_policy:
        period = training.steps_per_turn
        total = period * (math.ceil(RANDOM_STEPS / period) + 1 + math.ceil(steps / period))
    else:
        period, total = 2, RANDOM_STEPS - 1 + UNTIMED_UPDATES + steps
    clock = _Clock()
    with training, tempfile.TemporaryDirectory() as scratch:
        training.prepare(RunFolder(scratch), agent_steps=total)
        training.run([clock])
    seconds = statistics.median(end - start for start, end in pairwise(clock.moments)) / period
    footprint = training.footprint
    return {
        "task": config.task,
        "device": training.learner.device.type,
        "precision": "bf16" if training.learner.bf16 else "float32",
        "seconds_per_step": float(f"{seconds:.4g}"),
        "frames": training.frames,
        "hours": round(seconds * training.agent_steps / 3600, 4),
        "memory_gb": round((clock.memory + (0 if training.on_policy else footprint.replay_in_memory)) / 1e9, 2),
        "working_memory_gb": round(clock.memory / 1e9, 2),
        "disk_gb": round(footprint.disk / 1e9, 3),
        "checkpoint_gb": round(footprint.checkpoint / 1e9, 3),
    }


class _Clock(lightning.Callback):
    def __init__(self) -> None:
        self.moments: list[float] = []
        self.memory = 0

    def on_train_batch_end(self, _: Any, learner: Learner, outputs: Any, turn: Turn, index: int) -> None:  # type: ignore[override]
        updates = learner.progress.updates
        if updates and (turn.sample is None or updates % 2 == 0):
            if learner.device.type == "cuda":
                torch.cuda.synchronize()
            self.moments.append(time.perf_counter())
            processes = [psutil.Process(), *psutil.Process().children()]
            self.memory = max(self.memory, sum(process.memory_info().rss for process in processes))
