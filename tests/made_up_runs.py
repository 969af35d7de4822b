"""Run folders with chosen scores, for reports."""

import numpy as np
import yaml

from simrl.evaluation.results import COLUMNS
from simrl.report.pictures import save_clip
from simrl.runs import RunFolder, write_rows


def make_run(path, scores, name="sim", task="walker-walk", seed=0, frames=1000, steps=250, finished=True, **settings):
    """`scores` holds the last episodes' returns by mode. Halfway, each was half of that."""
    folder = RunFolder(path)
    folder.path.mkdir(parents=True)
    folder.write_config(yaml.safe_dump({"name": name, "task": task, "seed": seed, "run_dir": str(path), **settings}))
    metrics = [
        {"frames": frames * part // 4, "agent_steps": steps, "episode_return": 10 * part + seed} for part in range(1, 5)
    ]
    write_rows(folder.metrics, list(metrics[0]), metrics)
    episodes = (
        dict(zip(COLUMNS, (frames // divisor, mode, episode, value / divisor, ""), strict=True))
        for mode, returns in scores.items()
        for divisor in (2, 1)
        for episode, value in enumerate(returns)
    )
    write_rows(folder.evaluations, COLUMNS, episodes)
    save_clip([np.full((8, 8, 3), shade, np.uint8) for shade in (0, 255)], folder.clips / f"train-{frames}.gif")
    if finished:
        folder.finished.write_text(f"{frames}\n")
    return folder
