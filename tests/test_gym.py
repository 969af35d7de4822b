"""Users' own Gymnasium environments."""

import statistics

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary
from toys import DISCRETE_LIGHT, LIGHT

from simrl.envs.frames import UnitActions
from simrl.envs.gym_pixels import GymPixels
from simrl.envs.settings import EnvSettings, make_env
from simrl.errors import UserError
from simrl.runs import RunFolder, read_rows

# Red on the left and blue on the right.
RGB = np.uint8([[(255, 0, 51)] * 15 + [(0, 51, 255)] * 15] * 20)
GREY = RGB[..., 0]
COLOUR_SIDES, GREY_SIDES = [[255, 0, 51], [0, 51, 255]], [[255] * 3, [0] * 3]


class Still(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, observation=None, space=None, actions=None, render_mode=None):
        self.observation = np.zeros(3) if observation is None else observation
        self.observation_space, self.action_space = space or Box(-1, 1, (3,)), actions or Discrete(2)
        self.render_mode, self.renders, self.actions = render_mode, 0, []

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        self.actions.append(action)
        return self.observation, 1, len(self.actions) == 5, False, {}

    def render(self):
        self.renders += 1
        return RGB if self.render_mode == "rgb_array" else None


class Blind(Still):
    metadata = {"render_modes": []}  # noqa: RUF012


@pytest.mark.parametrize(
    ("image", "bounds", "sides"),
    [
        (RGB, (0, 255), COLOUR_SIDES),
        (RGB.transpose(2, 0, 1), (0, 255), COLOUR_SIDES),
        (np.dstack([RGB, np.full_like(GREY, 255)]), (0, 255), COLOUR_SIDES),
        (np.dstack([RGB, GREY]).transpose(2, 0, 1), (0, 255), COLOUR_SIDES),
        (np.float32(RGB / 255), (0, 1), COLOUR_SIDES),
        (np.float32(RGB / 127.5 - 1), (-1, 1), COLOUR_SIDES),
        (np.int64(RGB), (0, 255), COLOUR_SIDES),
        (np.stack([0 * RGB, RGB]), (0, 255), COLOUR_SIDES),
        (np.dstack([0 * RGB, 0 * RGB, RGB]).transpose(2, 0, 1), (0, 255), COLOUR_SIDES),
        (GREY, (0, 255), GREY_SIDES),
        (GREY // 255, (0, 1), GREY_SIDES),
        (GREY[None], (0, 255), GREY_SIDES),
        (GREY[..., None], (0, 255), GREY_SIDES),
        (np.stack([GREY] * 4), (0, 255), GREY_SIDES),
        (np.dstack([0 * RGB, GREY]), (0, 255), GREY_SIDES),
    ],
)
def test_usual_image_layouts_give_the_same_frame(image, bounds, sides):
    space = Box(*bounds, image.shape, image.dtype)
    for env in (Still(image, space), Still({"camera": image, "speed": 0}, Dict(camera=space, speed=Box(0, 1)))):
        frame, _ = GymPixels(env, size=12).reset()
        assert frame.shape == (12, 12, 3) and frame.dtype == np.uint8 and frame[5, [0, -1]].tolist() == sides


def test_without_an_image_it_renders_once_a_step():
    env = make_env("gym:mine", EnvSettings(render_size=12, action_repeat=3, class_path="test_gym.Still"))
    assert env.reset()[0][:3, 5, [0, -1]].T.tolist() == COLOUR_SIDES
    assert [env.step(np.ones(2))[1:3] for _ in range(2)] == [(3, False), (2, True)]
    assert env.unwrapped.renders == 3


def test_actions_span_any_bounds():
    box = UnitActions(Still(actions=Box(np.float32([[0, -4], [10, 1]]), np.float32([[1, 8], [30, 2]]))))
    assert box.action(np.float32([-1, 0, 0.5, 1])).tolist() == [[0, 2], [25, 2]]
    assert UnitActions(Still(actions=Discrete(3, start=-1))).action(np.float32([1, 0, 0])) == -1


@pytest.mark.parametrize(
    ("class_path", "options", "message"),
    [
        ("test_gym.Blind", {}, "has no pixels"),
        ("test_gym.Absent", {}, "Absent"),
        ("test_gym.Still", {"sped": 1}, "sped"),
        ("test_gym.Still", {"actions": Box(-np.inf, np.inf)}, "unbounded"),
        ("test_gym.Still", {"actions": MultiBinary(2)}, "Box or a Discrete"),
        ("test_gym.Still", {"space": Dict(a=Box(0, 1, (9, 9)), b=Box(0, 1, (9, 9)))}, r"several images \(a, b\)"),
    ],
)
def test_unusable_environments_are_named(class_path, options, message):
    with pytest.raises(UserError, match=message):
        make_env("gym:mine", EnvSettings(class_path=class_path, options=options))


@pytest.mark.parametrize("task", [LIGHT, DISCRETE_LIGHT])
def test_the_real_loop_solves_a_toy_task_from_pixels(simrl, task):
    settings = ("--agent.discount=0", "--agent.batch_size=32", "--agent.initial_temperature=0.02", "--eval.episodes=10")
    simrl("fit", "--config", "sac", "--config", "debug", "--task", task, "--frames", 400, "--run_dir", "run", *settings)
    # Chance scores 5 of 10.
    assert statistics.fmean(float(row["return"]) for row in read_rows(RunFolder("run").evaluations)) > 9
