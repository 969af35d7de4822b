"""Brings a run to the end of its training and of its evaluation, doing neither twice."""

import dataclasses
import functools

from simrl.config import Config
from simrl.envs.modes import load_mode
from simrl.evaluation.episodes import ADAPTED, Evaluator
from simrl.evaluation.evaluate import load_learner
from simrl.evaluation.results import record, table
from simrl.experiment.fit import fit
from simrl.runs import RunFolder, read_rows
from simrl.training.tracking import Tracker

# Finding a mode reads all its files, and a grid asks for each of its runs.
found_mode = functools.cache(load_mode)


def complete(config: Config) -> None:
    fit(config)
    folder = RunFolder(str(config.run_dir))
    if modes := unscored_modes(config):
        learner = load_learner(folder, config)
        evaluator = Evaluator(dataclasses.replace(config, eval=dataclasses.replace(config.eval, modes=modes)))
        with Tracker(config, once=False).open(folder.path) as tracker:
            print(table(record(evaluator(learner), learner.progress.frames, folder, tracker, config.eval.clips)))


def is_complete(config: Config) -> bool:
    folder = RunFolder(str(config.run_dir))
    return folder.finished_frames() >= (config.frames or 1) and not unscored_modes(config)


def unscored_modes(config: Config) -> list[str]:
    """The modes that lack some of their episodes at the frame where the run finished, with the files now at hand."""
    folder = RunFolder(str(config.run_dir))
    last = str(folder.finished_frames()), str(config.eval.episodes - 1)
    played = {
        (row["mode"], row["assets"]) for row in read_rows(folder.evaluations) if (row["frames"], row["episode"]) == last
    }
    adapts = any(objective.get("test_time_batch") for objective in (config.objectives or {}).values())
    modes = (found_mode(name, config.data_dir, config.video_dir) for name in config.eval.modes)
    # The adapted score is played after the plain one.
    return [mode.name for mode in modes if (mode.name + (ADAPTED if adapts else ""), mode.assets) not in played]
