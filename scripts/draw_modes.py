"""Redraws the manual's sheet of the paper's five tasks in each mode, from the built-in assets."""

import sys
from pathlib import Path

import numpy as np

from simrl.envs.control import ControlEnv
from simrl.report.pictures import save_sheet

TASKS = ("walker-walk", "walker-stand", "cartpole-swingup", "ball_in_cup-catch", "finger-spin")
MODES = (
    *("train", "color_synth", "video_synth_easy", "video_synth"),
    *("rotate_easy", "rotate_hard", "shift_easy", "shift_hard", "color_synth+video_synth+rotate_easy"),
)


def still(task: str, mode: str, seed: int) -> np.ndarray:
    with ControlEnv(task, mode, size=100) as env:
        return env.reset(seed=seed)[0]


if __name__ == "__main__":
    rows = {mode: [still(task, mode, seed) for seed, task in enumerate(TASKS)] for mode in sys.argv[2:] or MODES}
    save_sheet(rows, Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images/modes.png"))
