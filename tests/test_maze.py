import hashlib

import numpy as np
import pytest
from torchrl.envs import check_env_specs
from toys import QUICK, columns

from simrl.envs.maze import Mazes
from simrl.envs.noise import box_noise, pixel_noise
from simrl.envs.pixel_env import PixelEnv
from simrl.envs.settings import make_env, make_envs
from simrl.runs import RunFolder

ONE_HOT = np.eye(4, dtype=np.float32)


def routes(layout):
    """The shortest actions from the start to each cell."""
    found, queue = {layout.start: []}, [layout.start]
    for cell in queue:
        for action, reached in enumerate(layout.moves[cell]):
            if reached not in found:
                found[reached] = [*found[cell], action]
                queue.append(reached)
    return found


@pytest.mark.parametrize(("task", "cells", "distance"), [("maze", 900, 75), ("maze-small", 100, 10)])
def test_every_cell_can_be_reached_and_only_the_goal_pays(task, cells, distance):
    env = make_env(task)
    ways = routes(env.mazes.layout)
    env.reset(seed=0)
    outcomes = [env.step(ONE_HOT[action])[1:4] for action in ways[env.mazes.layout.goal]]
    assert len(ways) == cells and outcomes == [(0, False, False)] * (distance - 1) + [(1, True, False)]
    env.reset()
    assert [env.step(ONE_HOT[0])[3] for _ in range(250)] == [False] * 249 + [True]


def test_the_maze_that_methods_are_compared_on_never_changes():
    layout = Mazes("maze").layout
    digest = hashlib.sha256(layout.moves.astype("<i8").tobytes() + layout.pictures.tobytes()).hexdigest()
    assert digest[:16] == "ad14c43339b080ed"


@pytest.mark.parametrize("noise", [box_noise, pixel_noise])
def test_each_cell_looks_different_and_noise_stays_in_one_room(noise):
    cells = np.arange(900)
    clean, noisy = (Mazes("maze", 900, 14, noise=each).reset(cells, cells, cells) for each in (None, noise))
    assert len({frame.tobytes() for frame in clean}) == 900
    assert np.flatnonzero((clean != noisy).any((1, 2, 3))).tolist() == list(range(25, 50))


def test_agents_stepped_together_see_what_they_would_alone():
    actions, slots = ONE_HOT[np.random.default_rng(0).choice([0, 1, 3, 3], (40, 3))], np.arange(3)

    def play(chosen):
        mazes = Mazes("maze", len(chosen), frame_stack=2, noise=pixel_noise)
        mazes.reset(slots[: len(chosen)], chosen)
        return np.array([mazes.step(slots[: len(chosen)], step[chosen]).pixels for step in actions]), mazes.visits

    (together, visits), alone = play([0, 1, 2]), [play([index]) for index in slots]
    assert np.array_equal(together, np.concatenate([frames for frames, _ in alone], 1))
    assert np.array_equal(together[1:, :, :3], together[:-1, :, 3:])
    assert np.array_equal(visits, sum(counts for _, counts in alone)) and visits.sum() == 120 and visits[25:50].any()


def test_a_batch_of_mazes_is_a_torchrl_environment():
    check_env_specs(PixelEnv(make_env("maze"), 0, make_envs("maze", 3)))


@pytest.mark.parametrize("method", ["sac", "ppo"])
def test_coverage_is_logged(simrl, method):
    for frames in (40, 80):
        simrl("fit", "--config", method, *QUICK, "--task", "maze", "--frames", frames)
    visits = RunFolder("run").read_checkpoint()["experience"]["episodes"]["visits"]
    assert visits.sum() == 80 and float(*columns(RunFolder("run").metrics, "coverage")[-1]) == pytest.approx(
        visits.any(1).sum() / 900
    )
