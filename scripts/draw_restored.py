"""Draws the manual's picture of what a sim-plus run's restorer makes of each mode, and the landmarks found in that.

python scripts/draw_restored.py RUN_DIR docs/images/restored.png color_synth video_synth_easy video_synth
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw

from simrl.deploy import load_policy
from simrl.envs.frames import newest_frame
from simrl.envs.settings import EnvSettings, make_env
from simrl.report.pictures import SMALLEST_SIDE, save_sheet
from simrl.runs import RunFolder

EPISODES, STEPS_APART = 8, 6


def marked(frame: np.ndarray, landmarks: torch.Tensor) -> np.ndarray:
    image = Image.fromarray(frame).resize((SMALLEST_SIDE, SMALLEST_SIDE), Image.Resampling.NEAREST)
    for place in ((landmarks + 1) / 2 * SMALLEST_SIDE).tolist():
        ImageDraw.Draw(image).circle(place, 1.5, "white", "black")
    return np.array(image)


if __name__ == "__main__":
    run, out, *modes = sys.argv[1:]
    policy, config = load_policy(run), RunFolder(run).read_config()
    settings, rows = EnvSettings(**config["env"]), {}
    for mode in modes:
        stacks = []
        with make_env(config["task"], settings, mode) as env:
            for episode in range(EPISODES):
                pixels = env.reset(seed=episode)[0]
                for _ in range(STEPS_APART * episode):
                    pixels = env.step(policy.agent.act(policy.view(torch.tensor(pixels)[None]))[0].numpy())[0]
                stacks.append(pixels)
        restored = policy.view(seen := torch.tensor(np.array(stacks)))
        before, after = (
            [newest_frame(stack, settings.frame_stack) for stack in batch.numpy()] for batch in (seen, restored)
        )
        rows[mode] = before
        rows[f"{mode}, restored"] = list(map(marked, after, policy.agent.encoder.locate(restored)[:, -1]))
    save_sheet(rows, Path(out))
