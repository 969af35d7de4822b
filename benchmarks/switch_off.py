"""Scores finished sim-plus runs with each part that acts only in evaluation switched off.

python benchmarks/switch_off.py RUN_DIR ... [--modes color_synth,video_synth] [--episodes 16]
"""

import argparse
import statistics

from simrl.config import Config
from simrl.config.stored import read_trusted_config
from simrl.errors import exiting_on_errors
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.evaluate import load_learner
from simrl.runs import RunFolder
from simrl.training.hardware import tune_process

PARTS = ("nothing", "policy-average", "restorer-average", "restorer")


def measure(folder: RunFolder, part: str, options: argparse.Namespace) -> dict[str, float]:
    """The mean return in each mode without `part`."""
    tree = read_trusted_config(folder)
    tree["eval"] |= {"modes": options.modes, "episodes": options.episodes}
    learner = load_learner(folder, config := Config.from_tree(tree))
    if part == "policy-average":
        learner.agent.policy_tau = None
    elif part == "restorer-average":
        learner.objectives["restoration"].tau = 0
    elif part == "restorer":
        del learner.objectives["restoration"]
    return {score.mode: statistics.fmean(score.returns) for score in Evaluator(config)(learner)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_dirs", nargs="+", type=RunFolder)
    parser.add_argument("--modes", default="color_synth,video_synth")
    parser.add_argument("--episodes", type=int, default=16)
    options = parser.parse_args()
    tune_process()
    for part in PARTS:
        runs = [measure(folder, part, options) for folder in options.run_dirs]
        figures = (f"{mode} {', '.join(f'{run[mode]:.0f}' for run in runs)}" for mode in runs[0])
        print(f"without {part}:", "; ".join(figures), flush=True)


if __name__ == "__main__":
    with exiting_on_errors():
        main()
