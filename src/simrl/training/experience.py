"""The data side of the loop: a TorchRL collector that feeds the replay."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tensordict import TensorDictBase
from torchrl.collectors import Collector

from simrl.agents import Agent
from simrl.agents.policy import choose_actions
from simrl.data import FrameReplay
from simrl.envs.pixel_env import PixelEnv
from simrl.training.hardware import private_random
from simrl.training.learner import Turn


class Experience:
    """The learner's data loader: random steps, then the updates owed for them, then a step and an update by turns.

    It has a length, because Lightning would otherwise collect one step ahead with stale weights.

    Args:
        agent_steps: where to stop.
        warmup_steps: the random steps before the first update.
        burst: whether those steps are owed an update each.
    """

    def __init__(
        self, env: PixelEnv, agent: Agent, replay: FrameReplay, agent_steps: int, warmup_steps: int, burst: bool = True
    ) -> None:
        self.env, self.agent, self.replay = env, agent, replay
        self.agent_steps, self.warmup_steps = agent_steps, warmup_steps
        self._unpaid_steps = 0 if burst else warmup_steps - 1
        self.steps = self.updates = 0

    def __len__(self) -> int:
        """The turns that remain."""
        if self.agent_steps < self.warmup_steps:
            return self.agent_steps - self.steps
        return max(0, self.warmup_steps - 1 - self.steps) + self.agent_steps - self._unpaid_steps - self.updates

    def __iter__(self) -> Iterator[Turn]:
        # A collector draws random numbers as it is made, which would set a continued run apart from an unbroken one.
        with private_random(next(self.agent.parameters()).device):
            options = {"trust_policy": True, "use_buffers": False, "track_traj_ids": False}
            rollouts = iter(Collector(self.env, self._act, frames_per_batch=1, **options))
        for _ in range(len(self)):
            collected = None
            if not self._update_is_due():
                collected = next(rollouts)
                self.replay.extend(collected)
                self.steps += 1
            due = self._update_is_due()
            self.updates += due
            yield Turn(collected, self.replay.sample if due else None)

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes the new part of the replay into `folder`, and gives the state that `load` takes."""
        counters = {"steps": self.steps, "updates": self.updates}
        return counters | {"env": self.env.episode_state(), "replay": self.replay.save(folder)}

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        self.steps, self.updates = state["steps"], state["updates"]
        self.env.continue_episode(state["env"])
        self.replay.load(folder, state["replay"])

    def _update_is_due(self) -> bool:
        return self.steps >= self.warmup_steps and self.updates < self.steps - self._unpaid_steps

    def _act(self, observation: TensorDictBase) -> TensorDictBase:
        if self.steps < self.warmup_steps:
            return observation.set("action", self.agent.actions.random(1)[0])
        return observation.set("action", choose_actions(self.agent, observation["pixels"][None], explore=True)[0])
