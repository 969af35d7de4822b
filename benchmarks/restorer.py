"""Trains variants of sim-plus's restorer on a finished run's replay, and scores that run's agent through each.

python benchmarks/restorer.py RUN_DIR [whole no-camouflage ...] [--seeds 0 1] [--steps 2000] [--episodes 16]

The restorer shares nothing with the agent, so this isolates its parts without the noise of training new agents.
"""

import argparse
import statistics
import time
from typing import Any

import torch

from simrl.config import Config, load_config
from simrl.config.stored import read_trusted_config
from simrl.data import FrameReplay
from simrl.envs.settings import make_env
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.evaluate import load_learner
from simrl.runs import RunFolder
from simrl.training.assembly import build_learner
from simrl.training.hardware import tune_process

WHOLE = load_config(["sim-plus"], {"task": "cartpole-swingup"}).objectives["restoration"]
AUGMENT, COLOURS = WHOLE["augment"], {"class_path": "simrl.augment.RandomColorMix"}
OVERLAYS = [option for option in AUGMENT["ground"]["options"] if "weight" in option]
BLENDS = [{"class_path": "simrl.augment.RandomOverlay", "weight": weight} for weight in (0, 0.3, 0.5, 0.7)]


def one_of(options: list[dict]) -> dict[str, Any]:
    return {"class_path": "simrl.augment.OneOf", "options": options}


VARIANTS: dict[str, dict] = {
    "whole": {},
    "no-figure-ground": {"augment": {"class_path": "simrl.augment.Compose", "steps": [one_of(BLENDS), COLOURS]}},
    "no-camouflage": {"augment": AUGMENT | {"camouflage": 0}},
    "no-colours": {"augment": AUGMENT | {"figure": None, "ground": one_of([BLENDS[0], *OVERLAYS])}},
    "narrow": {"widths": [16, 32, 48]},
}


def measure(folder: RunFolder, changes: dict, seed: int, options: argparse.Namespace) -> dict[str, float]:
    """The mean return in each mode, and the milliseconds of a step of the restorer."""
    tree = read_trusted_config(folder) | {"video_dir": options.video_dir}
    tree["eval"] |= {"modes": options.modes, "episodes": options.episodes}
    trained = load_learner(folder, Config.from_tree(tree))
    # The agent only acts here, so it needs none of the objectives that trained its encoder.
    tree["agent"]["detach_encoder"] = False
    config = Config.from_tree(tree | {"objectives": {"restoration": WHOLE | changes}, "bonuses": None})
    torch.manual_seed(seed)
    with make_env(config.task, config.env) as env:
        learner = build_learner(config, env)
    learner.agent.load_state_dict(trained.agent.state_dict())
    capacity = min(config.replay.capacity, 2 * trained.progress.agent_steps)
    replay = FrameReplay(capacity, env.observation_space.shape, learner.agent.actions.size, config.env.frame_stack)
    replay.load(folder.replay, folder.read_checkpoint()["experience"]["replay"])
    start = time.perf_counter()
    for _ in range(options.steps):
        learner.step_objective("restoration", replay.sample(WHOLE["batch_size"]).to(learner.device))
    cost = {"ms": 1e3 * (time.perf_counter() - start) / options.steps}
    return {score.mode: statistics.fmean(score.returns) for score in Evaluator(config)(learner)} | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dir", type=RunFolder)
    parser.add_argument("variants", nargs="*", default=VARIANTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--episodes", type=int, default=16)
    parser.add_argument("--modes", default="train,color_synth,video_synth")
    parser.add_argument("--video_dir", help="for the mode video_folder")
    options = parser.parse_args()
    tune_process()
    for name in options.variants:
        for seed in options.seeds:
            figures = measure(options.run_dir, VARIANTS[name], seed, options)
            print(f"{name}, seed {seed}:", *(f"{key} {value:.0f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
