"""The data side of the loop: a TorchRL collector that feeds a replay, or fills rollouts."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from tensordict import TensorDictBase
from torchrl.collectors import Collector

from simrl.agents import Agent, OnPolicyAgent
from simrl.agents.policy import choose_actions
from simrl.data import FrameReplay
from simrl.data.rollout import empty_rollout
from simrl.envs.pixel_env import PixelEnv
from simrl.nn.modes import evaluating
from simrl.training.learner import Turn
from simrl.training.randomness import private_random


class Experience:
    """The learner's data loader. Its length is the turns that remain, or Lightning would collect one turn ahead.

    Args:
        env: with a batch size.
        agent_steps: where to stop.
        warmup_steps: the random steps that come first. Like `agent_steps`, they count this rank's alone.
    """

    def __init__(self, env: PixelEnv, agent: Agent, agent_steps: int, warmup_steps: int) -> None:
        self.env, self.agent, self.agent_steps, self.warmup_steps = env, agent, agent_steps, warmup_steps
        self.steps = 0

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def turns_taken(self) -> int:
        """Counted from the start of the run, across its stops."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Turn]:
        # A collector draws random numbers as it is made, which would set a continued run apart from an unbroken one.
        with private_random(next(self.agent.parameters()).device):
            options = {"trust_policy": True, "use_buffers": False, "track_traj_ids": False}
            collector = iter(Collector(self.env, self._act, frames_per_batch=self.env.batch_size[0], **options))
        for _ in range(len(self)):
            yield self._turn(collector)

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes the new part of the replay, if there is one, into `folder`, and gives the state that `load` takes."""
        return {"steps": self.steps, "episodes": self.env.episodes.state_dict()}

    def prune(self, folder: Path) -> None:
        """Deletes the files that the last `save` does not need. Call it once that state is safely stored."""

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.env.episodes.load_state_dict(state["episodes"])

    @property
    def _warming_up(self) -> bool:
        return self.steps < self.warmup_steps

    def _act(self, observation: TensorDictBase) -> TensorDictBase:
        if self._warming_up:
            return observation.set("action", self.agent.actions.random(len(observation)))
        return self._explore(observation)

    def _explore(self, observation: TensorDictBase) -> TensorDictBase:
        raise NotImplementedError

    def _turn(self, collector: Iterator[TensorDictBase]) -> Turn:
        raise NotImplementedError


class ReplayExperience(Experience):
    """Random steps, then the updates owed for them if `burst`, then a step and an update by turns.

    With several `ranks`, a step of each is that many steps, and so is owed that many updates.
    With `overlap`, each action is chosen before the update that precedes its step, as in DMC-GB. A GPU then works on
    that update while the host simulates and renders.
    """

    def __init__(
        self,
        env: PixelEnv,
        agent: Agent,
        agent_steps: int,
        warmup_steps: int,
        replay: FrameReplay,
        burst: bool = True,
        ranks: int = 1,
        overlap: bool = False,
    ) -> None:
        super().__init__(env, agent, agent_steps, warmup_steps)
        self.replay, self.ranks, self.updates = replay, ranks, 0
        self.overlap = overlap
        self._chosen: torch.Tensor | None = None
        self._unpaid_steps = 0 if burst else warmup_steps - 1

    def __len__(self) -> int:
        if self.agent_steps < self.warmup_steps:
            return self.agent_steps - self.steps
        return max(0, self.warmup_steps - 1 - self.steps) + self._updates_owed(self.agent_steps)

    @property
    def turns_taken(self) -> int:
        return min(self.steps, self.warmup_steps - 1) + self.updates

    def save(self, folder: Path) -> dict[str, Any]:
        return super().save(folder) | {
            "updates": self.updates,
            "replay": self.replay.save(folder),
            "chosen": self._chosen,
        }

    def prune(self, folder: Path) -> None:
        self.replay.prune(folder)

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        super().load(folder, state)
        self.updates, self._chosen = state["updates"], state.get("chosen")
        self.replay.load(folder, state["replay"])

    def _explore(self, observation: TensorDictBase) -> TensorDictBase:
        if self._chosen is not None:
            return observation.set("action", self._chosen)
        return observation.set("action", choose_actions(self.agent, observation["pixels"], explore=True))

    def _turn(self, collector: Iterator[TensorDictBase]) -> Turn:
        collected, random = None, self._warming_up
        if not self._update_is_due():
            collected = next(collector)
            self.replay.extend(collected)
            self.steps += 1
            if self.overlap and not random:
                self._chosen = choose_actions(self.agent, torch.from_numpy(self.env.episodes.pixels), explore=True)
        due = self._update_is_due()
        self.updates += due
        return Turn(collected, random, self.replay.sample if due else None)

    def _update_is_due(self) -> bool:
        return not self._warming_up and self._updates_owed(self.steps) > 0

    def _updates_owed(self, steps: int) -> int:
        return self.ranks * (steps - self._unpaid_steps) - self.updates


class RolloutExperience(Experience):
    """A whole rollout a turn. The warm-up is whole rollouts too."""

    agent: OnPolicyAgent

    def __init__(self, env: PixelEnv, agent: OnPolicyAgent, agent_steps: int, warmup_steps: int) -> None:
        super().__init__(env, agent, agent_steps, warmup_steps)
        self.steps_per_turn = env.batch_size[0] * agent.rollout_steps
        self._rollout: TensorDictBase | None = None
        self._rollout_is_random = False

    def __len__(self) -> int:
        return math.ceil((self.agent_steps - self.steps) / self.steps_per_turn)

    @property
    def turns_taken(self) -> int:
        return self.steps // self.steps_per_turn

    def _explore(self, observation: TensorDictBase) -> TensorDictBase:
        with evaluating(self.agent.encoder):
            chosen = self.agent.explore(observation["pixels"].to(next(self.agent.parameters()).device))
        return observation.update({key: value.cpu() for key, value in chosen.items()})

    def _turn(self, collector: Iterator[TensorDictBase]) -> Turn:
        if self._rollout_is_random != self._warming_up:
            # The agent's own steps have more fields than random ones.
            self._rollout, self._rollout_is_random = None, self._warming_up
        for index in range(self.agent.rollout_steps):
            step = next(collector)[:, 0]
            if self._rollout is None:
                self._rollout = empty_rollout(step, self.agent.rollout_steps)
            self._rollout[:, index] = step
        self.steps += self.steps_per_turn
        return Turn(self._rollout, self._rollout_is_random)
