"""Small environments and builders that the tests share."""

import os
import random

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from tensordict import TensorDict

from simrl.config import load_config
from simrl.envs.settings import make_env
from simrl.runs import RunFolder, read_rows
from simrl.training.assembly import build_learner

LONG = pytest.mark.skipif("SIMRL_LONG_TESTS" not in os.environ, reason="set SIMRL_LONG_TESTS to run it")
BASELINES = ["sac", "rad", "drq", "curl", "pad", "soda", "svea", "svea-overlay", "sada", "simgrl"]
METHODS = [*BASELINES, "sim", "sim-no-reward", "sim-plus"]
EXPLORERS = ["db", "icm", "rnd", "disagreement", "cb"]
ON_POLICY = ["ppo", *EXPLORERS]
OFF_POLICY = [*METHODS, "sac-db", "sim-db"]


class Light(gymnasium.Env):
    """The left or the right half lights up, and acting towards that side earns 1. An episode has 10 steps."""

    def __init__(self, discrete=False, reward_scale=1.0):
        self.observation_space = Box(0, 255, (16, 16, 3), np.uint8)
        self.action_space = Discrete(2, start=5) if discrete else Box(10, 30, (1,))
        self.discrete_actions, self.reward_scale = discrete, float(reward_scale)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.light(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        rightwards = action - 5 if self.discrete_actions else (action[0] - 10) / 20
        reward = self.reward_scale * float(rightwards if self.right else 1 - rightwards)
        self.steps += 1
        return self.light(), reward, False, self.steps == 10, {}

    def light(self):
        self.right = self.np_random.integers(2)
        frame = self.np_random.integers(20, size=(16, 16, 3), dtype=np.uint8)
        frame[:, 8 * self.right : 8 * self.right + 8] += 200
        return frame


class Numbered(gymnasium.Env):
    """Every frame shows a number that no other has, and so does the reward that came with it."""

    def __init__(self, lengths, first=0):
        self.observation_space, self.action_space = Box(0, 255, (2, 2, 3), np.uint8), Box(-1, 1, (2,))
        self.lengths, self.number, self.episodes = lengths, first, 0

    def reset(self, *, seed=None, options=None):
        self.left = self.lengths[self.episodes % len(self.lengths)]
        self.episodes += 1
        return self.frame(), {}

    def step(self, action):
        self.left -= 1
        over, terminal = self.left == 0, self.episodes % 2 == 0
        return self.frame(), self.number, over and terminal, over and not terminal, {}

    def frame(self):
        self.number += 1
        return np.full((2, 2, 3), (self.number % 256, self.number // 256, 7), np.uint8)


class Unruly(torch.nn.Module):
    """A view that draws from NumPy's and Python's global streams."""

    def forward(self, pixels):
        return pixels.roll((np.random.randint(9), random.randrange(9)), (2, 3))


gymnasium.register("Numbered-v0", Numbered, kwargs={"lengths": [3]})
gymnasium.register("Light-v0", Light)
gymnasium.register("DiscreteLight-v0", Light, kwargs={"discrete": True})
LIGHT, DISCRETE_LIGHT = "gym:toys:Light-v0", "gym:toys:DiscreteLight-v0"
QUICK = ("--config", "debug", "--task", LIGHT, "--frames", 40, "--run_dir", "run")


def debug_learner(method, overrides=None, task=LIGHT):
    config = load_config([method, "debug"], {"task": task, "precision": "32", "device": "cpu"} | (overrides or {}))
    return build_learner(config, make_env(config.task, config.env)), config


def random_batch(learner, config, size=8, n_step=1):
    shape = (size, 9, config.env.render_size, config.env.render_size)
    after = {
        "pixels": torch.randint(256, shape, dtype=torch.uint8),
        "reward": torch.rand(size, n_step),
        "terminated": (torch.arange(size) % 4 == 0)[:, None],
    }
    before = {"pixels": torch.randint(256, shape, dtype=torch.uint8), "action": learner.agent.actions.random(size)}
    return TensorDict({**before, "steps": torch.randint(1, n_step + 1, (size,)), "next": after}, batch_size=[size])


def sampler(learner, config):
    return lambda size, n_step, first_step: random_batch(learner, config, size, n_step)


@torch.no_grad()
def jiggle(module, scale=0.02):
    """Moves every weight, so that no zero of the initialisation, and no equal target, hides a mistake."""
    for parameter in module.parameters():
        parameter.add_(scale * torch.randn_like(parameter))


def columns(path, *names):
    return [tuple(row[name] for name in names) for row in read_rows(path)]


def assert_same_run(first, second, tolerance=0):
    states = [RunFolder(run).read_checkpoint()["state_dict"] for run in (first, second)]
    torch.testing.assert_close(*states, rtol=tolerance, atol=tolerance)
    ours, theirs = (
        [
            float(cell)
            for row in columns(RunFolder(run).metrics, "frames", "updates", "episode_return")
            if row[2]
            for cell in row
        ]
        for run in (first, second)
    )
    assert ours and ours == pytest.approx(theirs, rel=tolerance, abs=0)
