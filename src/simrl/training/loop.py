"""The parts of one training run, put together."""

import logging
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import lightning
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment

from simrl.config import Config
from simrl.data import FrameReplay
from simrl.envs.pixel_env import PixelEnv
from simrl.envs.settings import make_env
from simrl.runs import RunFolder
from simrl.training.assembly import build_learner
from simrl.training.checkpoints import Checkpoints
from simrl.training.experience import Experience
from simrl.training.hardware import tune_process
from simrl.training.metrics import Metrics, ProgressBar
from simrl.training.tracking import Tracker

PAPER_AGENT_STEPS = 500_000


class Footprint(NamedTuple):
    """The bytes that a whole run needs for its replay, the part of that in memory, and for its folder."""

    replay: int
    replay_in_memory: int
    disk: int


class Training:
    """Builds the environment and the learner of `config`, which writes nothing, and then runs the loop."""

    def __init__(self, config: Config) -> None:
        tune_process()
        self.config = config
        self.env = make_env(config.task, config.env)
        self.env.reset(seed=0)
        torch.manual_seed(config.seed)
        self.learner = build_learner(config, self.env)
        repeat = self.learner.action_repeat
        self.agent_steps = math.ceil(config.frames / repeat) if config.frames else PAPER_AGENT_STEPS

    @property
    def frames(self) -> int:
        return self.agent_steps * self.learner.action_repeat

    def footprint(self) -> Footprint:
        transitions = min(self.config.replay.capacity, self.agent_steps)
        trained = [p for adam in self.learner.adams.values() for p in adam.param_groups[0]["params"]]
        weights = [*self.learner.parameters(), *self.learner.buffers(), *trained, *trained]
        replay, on_disk = self._replay(1000).nbytes * transitions // 1000, self.config.replay.on_disk
        # A checkpoint holds the replay, and stands beside the last one while it is written.
        disk = replay * (2 if on_disk else 1) + 2 * sum(tensor.nbytes for tensor in weights)
        return Footprint(replay, 0 if on_disk else replay, disk)

    def prepare(self, folder: RunFolder, tracker: Tracker | None = None, agent_steps: int | None = None) -> None:
        """Allocates the replay and restores the folder's checkpoint, if it has one."""
        state = folder.read_checkpoint() if folder.checkpoint.exists() else None
        if state:
            # A budget that the run has already passed ends it where it is.
            self.agent_steps = max(self.agent_steps, state["progress"]["agent_steps"])
        config, agent_steps = self.config, agent_steps or self.agent_steps
        # Twice the steps leaves room for the frames of the shortest episodes. Rows never written take no memory.
        replay = self._replay(
            min(config.replay.capacity, 2 * agent_steps), folder.mapped_frames if config.replay.on_disk else None
        )
        env, warmup = PixelEnv(self.env, config.seed), config.warmup
        self.experience = Experience(env, self.learner.agent, replay, agent_steps, warmup.steps, warmup.burst)
        self.metrics = Metrics(folder, self.learner, tracker)
        self.checkpoints = Checkpoints(folder, self.learner, self.experience, self.metrics, config.checkpoint_minutes)
        if state:
            self.checkpoints.restore(state)

    def run(self, callbacks: Sequence[lightning.Callback] = ()) -> None:
        """Trains to the end of the budget. Only if `callbacks` has `self.checkpoints` does it save."""
        if len(self.experience) == 0:
            return
        device = self.learner.device
        frames = self.experience.agent_steps * self.learner.action_repeat
        logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
        logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer = lightning.Trainer(
                accelerator=device.type,
                devices=1,
                max_epochs=1,
                callbacks=[self.metrics, ProgressBar(self.learner, self.metrics, frames), *callbacks],
                # Under SLURM, Lightning would take this run for one rank of a larger job.
                plugins=[LightningEnvironment()],
                logger=False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            )
            trainer.fit(self.learner, self.experience)
        self.learner.to(device)

    def _replay(self, capacity: int, folder: Path | None = None) -> FrameReplay:
        shape, actions = self.env.observation_space.shape or (), self.learner.agent.actions.size
        return FrameReplay(capacity, shape, actions, self.config.env.frame_stack, folder=folder)
