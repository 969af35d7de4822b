"""Who acts in a batch of evaluation episodes: the agent as it is, or copies that adapt as they go."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from tensordict import TensorDict
from torch import nn

from simrl.agents import Agent
from simrl.agents.policy import choose_actions
from simrl.nn.modes import evaluating
from simrl.objectives import Objective
from simrl.training.randomness import seed_streams


class Player:
    """Acts without exploring, for all episodes in one batch, on what `view` makes of the frames."""

    def __init__(self, agent: Agent, view: nn.Module | None = None) -> None:
        self.agent, self.view = agent, nn.Identity() if view is None else view

    def start(self, seeds: Sequence[int]) -> None:
        """New episodes begin, in slots 0 to `len(seeds) - 1`."""
        # For a policy that samples.
        seed_streams(seeds[0])

    def act(self, slots: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """(N, A) actions for the (N, C, H, W) stacks of `slots`."""
        return choose_actions(self.agent, self._seen(pixels)).numpy()

    def _seen(self, pixels: np.ndarray) -> torch.Tensor:
        with evaluating(self.view):
            return self.view(torch.from_numpy(pixels).to(next(self.agent.parameters()).device))


class AdaptingPlayer(Player):
    """PAD's test-time adaptation: after each action, one step of `objective` on copies of the newest transition.

    Each episode starts from a fresh copy of the agent, and has a random stream of its own.
    """

    def __init__(self, agent: Agent, objective: Objective, view: nn.Module | None = None) -> None:
        super().__init__(agent, view)
        self.objective = objective

    def start(self, seeds: Sequence[int]) -> None:
        self._copies = [_AdaptingCopy(self.agent, self.objective, seed) for seed in seeds]

    def act(self, slots: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        stacks = self._seen(pixels).split(1)
        return np.stack([self._copies[slot].act(stack) for slot, stack in zip(slots, stacks, strict=True)])


class _AdaptingCopy:
    def __init__(self, agent: Agent, objective: Objective, seed: int) -> None:
        # Copied together, so that they still share their layers.
        self.agent, self.objective = copy.deepcopy((agent, objective))
        self.adam = torch.optim.Adam(self.objective.parameters(), objective.lr, fused=True)
        self.random = np.random.default_rng(seed)
        self.last: dict[str, torch.Tensor] = {}

    def act(self, pixels: torch.Tensor) -> np.ndarray:
        if self.last:
            self._adapt(TensorDict({**self.last, "next": {"pixels": pixels}}, batch_size=[1]))
        self.last = {"pixels": pixels, "action": choose_actions(self.agent, pixels)}
        return self.last["action"][0].numpy()

    @torch.enable_grad()
    def _adapt(self, transition: TensorDict) -> None:
        seed_streams(int(self.random.integers(2**63)))
        batch = transition.to(next(self.agent.parameters()).device).expand(self.objective.test_time_batch)
        self.adam.zero_grad()
        self.objective(*self.objective.prepare(batch)).backward()
        self.adam.step()
        self.objective.after_step()
