"""Evaluates a run from its folder."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from simrl.config import Config
from simrl.config.stored import read_trusted_config
from simrl.envs.settings import make_env
from simrl.errors import UserError
from simrl.evaluation.episodes import Evaluator, Score
from simrl.evaluation.results import record
from simrl.runs import RunFolder
from simrl.training.assembly import build_learner
from simrl.training.learner import Learner, Progress
from simrl.training.tracking import Tracker


def load_learner(folder: RunFolder, config: Config) -> Learner:
    """The learner of the folder's last checkpoint, with its weights and counters."""
    state = folder.read_checkpoint()
    with make_env(config.task, config.env) as env:
        learner = build_learner(config, env)
    learner.load_state_dict(state["state_dict"])
    learner.progress = Progress(**state["progress"])
    return learner


def evaluate(run_dir: str | Path, use_wandb: bool = False, trust: Collection[str] = (), **settings: Any) -> list[Score]:
    """Scores a run's last checkpoint, and adds the episodes to its `eval.csv`.

    Args:
        run_dir: the run folder.
        use_wandb: also log to the run's W&B project.
        trust: modules that the run's config may name, beyond simrl's and torch's components.
        settings: replacements for `data_dir`, `video_dir`, `device` or any key of the `eval` section.
    """
    folder = RunFolder(run_dir)
    tree: dict[str, Any] = read_trusted_config(folder, trust) | {"device": "auto"}
    for key, value in settings.items():
        (tree if key in tree else tree.setdefault("eval", {}))[key] = value
    if not use_wandb:
        tree["wandb"] = None
    config = Config.from_tree(tree)
    if use_wandb and not config.wandb.project:
        raise UserError(f"This run has no W&B project. Set wandb.project in {folder.config}, or leave out --wandb.")
    evaluator, learner = Evaluator(config), load_learner(folder, config)
    print(f"{config.task} at frame {learner.progress.frames:,}", file=sys.stderr)
    with Tracker(config, once=False).open(folder.path) as tracker:
        return record(evaluator(learner), learner.progress.frames, folder, tracker, config.eval.clips)
