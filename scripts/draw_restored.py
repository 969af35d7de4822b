"""Draws the manual's picture: what the restorers of sim-plus runs make of two modes, and the landmarks found in that.

python scripts/draw_restored.py docs/images/restored.png RUN_DIR ...
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw

from simrl.deploy import load_policy
from simrl.envs.frames import newest_frame
from simrl.envs.settings import EnvSettings, make_env
from simrl.report.pictures import SMALLEST_SIDE, save_sheet
from simrl.runs import RunFolder

MODES, EPISODES, STEPS_APART = ("color_synth", "video_synth"), 2, 14


def marked(frame: np.ndarray, landmarks: torch.Tensor) -> np.ndarray:
    image = Image.fromarray(frame).resize((SMALLEST_SIDE, SMALLEST_SIDE), Image.Resampling.NEAREST)
    for place in ((landmarks + 1) / 2 * SMALLEST_SIDE).tolist():
        ImageDraw.Draw(image).circle(place, 1.5, "white", "black")
    return np.array(image)


def seen_and_restored(run: str, mode: str) -> tuple[list[np.ndarray], list[np.ndarray]]:
    policy, config = load_policy(run), RunFolder(run).read_config()
    settings, stacks = EnvSettings(**config["env"]), []
    with make_env(config["task"], settings, mode) as env:
        for episode in range(1, EPISODES + 1):
            # Each task gets other colours and clips.
            pixels = env.reset(seed=episode + sum(config["task"].encode()))[0]
            for _ in range(STEPS_APART * episode):
                pixels = env.step(policy.act(pixels))[0]
            stacks.append(pixels)
    restored = policy.view(seen := torch.tensor(np.array(stacks)))
    before, after = (
        [newest_frame(stack, settings.frame_stack) for stack in batch.numpy()] for batch in (seen, restored)
    )
    return before, list(map(marked, after, policy.agent.encoder.locate(restored)[:, -1]))


if __name__ == "__main__":
    out, *runs = sys.argv[1:]
    rows = defaultdict(list)
    for mode in MODES:
        for run in runs:
            before, after = seen_and_restored(run, mode)
            rows[mode] += before
            rows[f"{mode}, restored"] += after
    save_sheet(rows, Path(out))
