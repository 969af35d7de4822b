"""Plots what the exploration objectives of some runs have learned."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from simrl.config import Config
from simrl.config.stored import read_trusted_config
from simrl.envs.frames import newest_frame
from simrl.errors import UserError
from simrl.evaluation.evaluate import load_learner
from simrl.evaluation.exploration import maze_transitions, play_episode, read
from simrl.objectives import ExplorationObjective
from simrl.report.exploration import (
    rank_correlation,
    save_bonus_against_visits,
    save_bonus_along_episode,
    save_embeddings,
)
from simrl.runs import RunFolder


def analyze(
    run_dirs: Sequence[str | Path], out: Path, steps: int = 1000, trust: Collection[str] = ()
) -> dict[str, float]:
    """Writes `embedding.png`, `bonus.png` and, for a maze, `visits.png` into `out`.

    The first run plays one episode of at most `steps`, and every run's objectives are shown that same episode.

    Returns:
        For a maze, each objective's rank correlation between its bonus and 1/√N, over the visited states and actions.
    """
    folders = [RunFolder(run_dir) for run_dir in run_dirs]
    configs = [Config.from_tree(read_trusted_config(folder, trust) | {"device": "cpu"}) for folder in folders]
    for folder, config in zip(folders, configs, strict=True):
        if _frames(config) != _frames(configs[0]):
            raise UserError(f"{folder.path} sees {_frames(config)}, but {folders[0].path} sees {_frames(configs[0])}.")

    episode, readings, counted = None, {}, {}
    for folder, config in zip(folders, configs, strict=True):
        learner, visits = load_learner(folder, config), _visits(folder)
        explorers = {name: each for name, each in learner.objectives.items() if isinstance(each, ExplorationObjective)}
        if not explorers:
            raise UserError(f"{folder.path} has no exploration objective. Give a run of db, icm, rnd or the like.")
        if episode is None:
            episode = play_episode(config, learner.agent, steps)
        for name, objective in explorers.items():
            title = f"{name} in {Path(*folder.path.parts[-2:])}"
            readings[title] = read(objective, episode)
            if visits is not None:
                pairs = visits.nonzero()
                counted[title] = visits[pairs], read(objective, maze_transitions(config, *pairs)).surprise

    assert episode is not None
    out.mkdir(parents=True, exist_ok=True)
    save_embeddings({title: reading.embedding for title, reading in readings.items()}, out / "embedding.png")
    frames = [newest_frame(stack, configs[0].env.frame_stack) for stack in episode["pixels"].numpy()]
    title, reading = next(iter(readings.items()))
    save_bonus_along_episode(title, reading.surprise, frames, out / "bonus.png")
    if counted:
        save_bonus_against_visits(counted, out / "visits.png")
    return {title: rank_correlation(bonus, visits**-0.5) for title, (visits, bonus) in counted.items()}


def _visits(folder: RunFolder) -> np.ndarray | None:
    state = folder.read_checkpoint()
    counts = [rank["experience"]["episodes"]["visits"] for rank in (state, *state.get("other_ranks", []))]
    return None if counts[0] is None else np.sum([count.numpy() for count in counts], 0)


def _frames(config: Config) -> str:
    env = config.env
    colours = "grey" if env.grey else "RGB"
    return f"{config.task} in stacks of {env.frame_stack} {colours} frames of {env.render_size} pixels"
