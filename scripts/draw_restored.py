"""Draws the manual's picture of what a sim-plus run's restorer makes of each mode.

python scripts/draw_restored.py RUN_DIR docs/images/restored.png color_synth video_synth_easy video_synth
"""

import sys
from pathlib import Path

import numpy as np
import torch

from simrl.augment.geometric import centre_crop
from simrl.deploy import load_policy
from simrl.envs.frames import newest_frame
from simrl.envs.settings import EnvSettings, make_env
from simrl.report.pictures import save_sheet
from simrl.runs import RunFolder

EPISODES, STEPS_APART = 8, 6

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
        for label, batch in {mode: centre_crop(seen, *restored.shape[2:]), f"{mode}, restored": restored}.items():
            rows[label] = [newest_frame(stack, settings.frame_stack) for stack in batch.numpy()]
    save_sheet(rows, Path(out))
