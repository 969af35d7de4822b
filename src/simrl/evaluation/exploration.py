"""What an exploration objective has learned: its view of an episode, and its bonus in every state of a maze."""

from typing import NamedTuple

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase

from simrl.agents import Agent
from simrl.agents.policy import choose_actions
from simrl.bonuses.base import SCORED_AT_ONCE
from simrl.config import Config
from simrl.envs.maze import Mazes
from simrl.envs.settings import episode_seed, make_env, make_envs
from simrl.nn.modes import evaluating
from simrl.objectives import ExplorationObjective


class Reading(NamedTuple):
    """An objective's (N,) surprise at N transitions, and its (N, D) representation of them."""

    surprise: np.ndarray
    embedding: np.ndarray


def play_episode(config: Config, agent: Agent, most_steps: int) -> TensorDictBase:
    """The (T,) transitions of the first evaluation episode, exploring as in training."""
    seed, over = episode_seed(config.seed, 0, evaluation=True), False
    actions: list[np.ndarray] = []
    torch.manual_seed(seed)
    with make_env(config.task, config.env, noise=config.noise) as env:
        stacks = [env.reset(seed=seed)[0]]
        while not over and len(actions) < most_steps:
            actions.append(choose_actions(agent, torch.from_numpy(stacks[-1])[None], explore=True)[0].numpy())
            stack, _, terminated, truncated, _ = env.step(actions[-1])
            stacks.append(stack)
            over = terminated or truncated
    pixels = np.stack(stacks)
    return _transitions(pixels[:-1], np.stack(actions), pixels[1:])


def maze_transitions(config: Config, cells: np.ndarray, actions: np.ndarray) -> TensorDictBase:
    """The (N,) transitions that take each of the numbered `actions` in each of `cells`."""
    mazes, slots = make_envs(config.task, len(cells), config.env, config.noise), np.arange(len(cells))
    assert isinstance(mazes, Mazes)
    one_hot = np.eye(mazes.visits.shape[1], dtype=np.float32)[actions]
    pixels = mazes.reset(slots, slots.tolist(), cells)
    return _transitions(pixels, one_hot, mazes.step(slots, one_hot).pixels)


def read(objective: ExplorationObjective, transitions: TensorDictBase) -> Reading:
    with evaluating(objective):
        parts = [(objective.surprise(part), objective.embed(part)) for part in transitions.split(SCORED_AT_ONCE)]
    return Reading(*(torch.cat(column).numpy() for column in zip(*parts, strict=True)))


def _transitions(pixels: np.ndarray, action: np.ndarray, next_pixels: np.ndarray) -> TensorDictBase:
    return TensorDict({"pixels": pixels, "action": action, "next": {"pixels": next_pixels}}, batch_size=[len(action)])
