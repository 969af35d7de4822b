"""Times an episode in each mode against `train`, and a whole evaluation against a plain one-at-a-time loop.

python benchmarks/evaluation.py [--task cartpole-swingup] [--episodes 100] [--modes color_hard,video_hard]
"""

import argparse
import statistics
import time
from collections import defaultdict

import numpy as np
import torch

from simrl.agents import Agent
from simrl.config import Config, load_config
from simrl.envs.control import suite_tasks
from simrl.envs.gl import load_suite
from simrl.envs.modes import load_mode
from simrl.envs.settings import make_env
from simrl.evaluation.episodes import Evaluator
from simrl.training.assembly import build_learner


def time_modes(config: Config, agent: Agent, modes: list[str], rounds: int) -> None:
    """Whole episodes, reset and policy included, with the modes taking turns."""
    envs = {mode: make_env(config.task, config.env, load_mode(mode)) for mode in ["train", *modes]}
    seconds = defaultdict(list)
    for episode in range(rounds):
        for mode, env in envs.items():
            start, over = time.perf_counter(), False
            pixels, _ = env.reset(seed=episode)
            while not over:
                pixels, _, _, over, _ = env.step(agent.act(torch.from_numpy(pixels[None]))[0].numpy())
            seconds[mode].append(time.perf_counter() - start)
    for mode, env in envs.items():
        env.close()
        ratio = statistics.median(np.divide(seconds[mode], seconds["train"]))
        print(f"{mode}: {statistics.median(seconds[mode]):.2f} s an episode, {ratio:.2f} times train")


def plain_loop(config: Config, agent: Agent, repeat: int) -> None:
    """Stock dm_control and `physics.render`, with the same policy."""
    env, size = load_suite().load(*suite_tasks()[config.task]), config.env.render_size
    for _ in range(config.eval.episodes):
        step = env.reset()
        frames = [env.physics.render(size, size, camera_id=0).transpose(2, 0, 1)] * 3
        while not step.last():
            action = agent.act(torch.from_numpy(np.concatenate(frames)[None]))[0].numpy()
            for _ in range(repeat):
                step = env.step(action)
            frames = [*frames[1:], env.physics.render(size, size, camera_id=0).transpose(2, 0, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="rad", help="presets, separated by commas")
    parser.add_argument("--task", default="cartpole-swingup")
    parser.add_argument("--modes", default="color_synth,video_synth", help="or empty to skip them")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=100, help="or 0 to skip the whole evaluation")
    options = parser.parse_args()

    settings = {"task": options.task, "device": "cpu", "eval.episodes": options.episodes or 1}
    config = load_config(options.config.split(","), settings)
    learner = build_learner(config, make_env(config.task, config.env))
    if options.modes:
        time_modes(config, learner.agent, options.modes.split(","), options.rounds)
    if options.episodes:
        start = time.perf_counter()
        list(Evaluator(config)(learner))
        middle = time.perf_counter()
        plain_loop(config, learner.agent, learner.action_repeat)
        ours, plain = middle - start, time.perf_counter() - middle
        print(f"{options.episodes} episodes: {ours:.1f} s; plain loop: {plain:.1f} s; {ours / plain:.2f} of its time")


if __name__ == "__main__":
    main()
