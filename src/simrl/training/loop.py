"""The parts of one training run, put together."""

import logging
import math
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import lightning
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment

from simrl.agents import OnPolicyAgent
from simrl.config import Config
from simrl.data import FrameReplay
from simrl.envs.atari import ATARI_PREFIX
from simrl.envs.batch import EnvBatch
from simrl.envs.pixel_env import PixelEnv
from simrl.envs.settings import GYM_PREFIX, make_env, make_envs
from simrl.errors import Diverged, UserError
from simrl.runs import RunFolder
from simrl.training.assembly import build_learner
from simrl.training.checkpoints import Checkpoints
from simrl.training.experience import Experience, ReplayExperience, RolloutExperience
from simrl.training.hardware import tune_process
from simrl.training.metrics import Metrics, ProgressBar
from simrl.training.randomness import seed_streams
from simrl.training.ranks import Ranks
from simrl.training.tracking import Tracker

SIM_PAPER_STEPS, DB_PAPER_STEPS = 500_000, 100_000_000
FEWEST_ENVS_PER_WORKER = 4
GPU_HEADROOM = 6 * 10**9


class Footprint(NamedTuple):
    """The bytes that a whole run needs.

    Attributes:
        replay: for its replay or rollout.
        replay_in_memory: the part of that in memory.
        optimizers: for gradients and Adam's moments, which come with the first update, if they are on the host.
        disk: for its folder.
        checkpoint: the part of that which stays if the replay is dropped.
    """

    replay: int
    replay_in_memory: int
    optimizers: int
    disk: int
    checkpoint: int


class Training:
    """Builds the environment and the learner of `config`, which writes nothing, and then runs the loop.

    As a context, it closes the environments.
    """

    def __init__(self, config: Config) -> None:
        tune_process()
        self.config, self.ranks, self._open = config, Ranks(config.ranks), ExitStack()
        self.env = self._open.enter_context(make_env(config.task, config.env, noise=config.noise))
        self.env.reset(seed=0)
        seed_streams(config.seed)
        self.learner = build_learner(config, self.env)
        if not self.ranks.first:
            # The same weights as the first rank's, and other draws from here on.
            seed_streams(self.ranks.own_seed(config.seed))
        agent = self.learner.agent
        self.on_policy = agent if isinstance(agent, OnPolicyAgent) else None
        self.steps_per_turn = self.on_policy.envs * self.on_policy.rollout_steps if self.on_policy else config.ranks
        self._check_shares()
        self.frames_per_turn = self.steps_per_turn * self.learner.action_repeat
        paper_steps = DB_PAPER_STEPS if self.on_policy and config.task.startswith(ATARI_PREFIX) else SIM_PAPER_STEPS
        frames = config.frames or paper_steps * self.learner.action_repeat
        self.agent_steps = math.ceil(frames / self.frames_per_turn) * self.steps_per_turn

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @property
    def frames(self) -> int:
        return self.agent_steps * self.learner.action_repeat

    @cached_property
    def footprint(self) -> Footprint:
        trained = [p for adam in self.learner.adams.values() for p in adam.param_groups[0]["params"]]
        weights = [*self.learner.parameters(), *self.learner.buffers(), *trained, *trained]
        # A checkpoint stands beside the last one while it is written.
        checkpoints = 2 * sum(tensor.nbytes for tensor in weights)
        optimizers = 3 * sum(weight.nbytes for weight in trained if weight.is_cpu)
        if self.on_policy:
            rollout = 2 * self.steps_per_turn * math.prod(self.env.observation_space.shape or ())
            return Footprint(rollout, rollout, optimizers, checkpoints, checkpoints // 2)
        replay, on_disk = self._replay_bytes(self.agent_steps), self.config.replay.on_disk
        return Footprint(
            replay,
            0 if on_disk or self.replay_device else replay,
            optimizers,
            replay * (2 if on_disk else 1) + checkpoints,
            checkpoints // 2,
        )

    @cached_property
    def replay_device(self) -> torch.device | None:
        """The GPU, if the replay's frames are asked to be there and leave it room to learn."""
        settings, device = self.config.replay, self.learner.device
        if not settings.on_device or settings.on_disk or device.type != "cuda":
            return None
        needed = self._replay_bytes(2 * self.agent_steps) // self.ranks.count + GPU_HEADROOM
        return device if needed < torch.cuda.mem_get_info(device)[0] else None

    def prepare(self, folder: RunFolder, tracker: Tracker | None = None, agent_steps: int | None = None) -> None:
        """Opens the environments, allocates the replay and restores the folder's checkpoint, if it has one."""
        state = folder.read_checkpoint() if folder.checkpoint.exists() else None
        if state:
            # A budget that the run has already passed ends it where it is.
            self.agent_steps = max(self.agent_steps, state["progress"]["agent_steps"])
        config, agent_steps = self.config, agent_steps or self.agent_steps
        env = PixelEnv(self.env, self.ranks.own_seed(config.seed), self._open.enter_context(self._copies()))
        steps, warmup, capacity = (
            math.ceil(total / config.ranks) for total in (agent_steps, config.warmup.steps, config.replay.capacity)
        )
        self.experience: Experience
        if self.on_policy:
            self.experience = RolloutExperience(env, self.on_policy, steps, warmup)
        else:
            mapped = folder.mapped_frames if self.ranks.first else folder.mapped_frames / f"rank{self.ranks.index}"
            # Twice the steps leaves room for the frames of the shortest episodes. Rows never written take no memory.
            replay = self._replay(
                min(capacity, 2 * steps), mapped if config.replay.on_disk else None, self.replay_device
            )
            self.experience = ReplayExperience(
                env, self.learner.agent, steps, warmup, replay, config.warmup.burst, config.ranks, config.overlap
            )
        self.metrics = Metrics(folder, self.learner, env.episodes, self.ranks, tracker)
        self.checkpoints = Checkpoints(
            folder,
            self.learner,
            self.experience,
            self.metrics,
            self.ranks,
            config.checkpoint_minutes,
            config.checkpoint_frames,
        )
        if state:
            self.checkpoints.restore(state)

    def run(self, callbacks: Sequence[lightning.Callback] = ()) -> None:
        """Trains to the end of the budget. Only if `callbacks` has `self.checkpoints` does it save."""
        self.metrics.rewind()
        if len(self.experience) == 0:
            return
        if self.config.compile:
            self.learner.compile_losses()
        device = self.learner.device
        frames = self.experience.agent_steps * self.ranks.count * self.learner.action_repeat
        pace = self.frames_per_turn if self.on_policy else self.learner.action_repeat
        logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
        logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            trainer = lightning.Trainer(
                accelerator=device.type,
                devices=1,
                max_epochs=1,
                callbacks=[
                    self.metrics,
                    *callbacks,
                    # After the checkpoints: Ctrl-C also ends a `tee` that reads the bar, and then printing fails.
                    ProgressBar(self.learner, self.metrics, frames, pace, self.experience.turns_taken),
                ],
                # Under SLURM, Lightning would take this run for one rank of a larger job.
                plugins=[LightningEnvironment()],
                logger=False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            )
            try:
                trainer.fit(self.learner, self.experience)
            except Diverged:
                raise
            except (RuntimeError, UserError):
                # Weights that are not finite fail in the policy or the simulator, far from their cause.
                self.learner.check_weights()
                raise
        self.learner.to(device)

    def _check_shares(self) -> None:
        if self.on_policy:
            sizes = {"agent.envs": self.on_policy.envs}
        else:
            sizes = {f"objectives.{name}.batch_size": each.batch_size for name, each in self.learner.objectives.items()}
            sizes["agent.batch_size"] = self.learner.agent.batch_size
        for key, size in sizes.items():
            if size % self.ranks.count:
                raise UserError(f"{key} is {size}, which {self.ranks.count} ranks cannot share equally. Change it.")

    def _copies(self) -> EnvBatch:
        config, count = self.config, self.on_policy.envs // self.ranks.count if self.on_policy else 1
        # A user's environment may be registered in this process alone.
        workers = (
            1 if config.task.startswith(GYM_PREFIX) else min(torch.get_num_threads(), count // FEWEST_ENVS_PER_WORKER)
        )
        # The first has given its spaces, and some simulators allow only one instance at a time.
        self._open.close()
        return make_envs(config.task, count, replace(config.env, workers=config.env.workers or workers), config.noise)

    def _replay_bytes(self, steps: int) -> int:
        return self._replay(1000).nbytes * min(self.config.replay.capacity, steps) // 1000

    def _replay(self, capacity: int, folder: Path | None = None, device: torch.device | None = None) -> FrameReplay:
        shape, actions = self.env.observation_space.shape or (), self.learner.agent.actions.size
        stack, favour_recent = self.config.env.frame_stack, self.config.replay.favour_recent
        return FrameReplay(capacity, shape, actions, stack, folder=folder, device=device, favour_recent=favour_recent)
