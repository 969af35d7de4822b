"""Brings a run to the end of its training and of its evaluation, doing neither twice."""

import dataclasses

from simrl.config import Config
from simrl.envs.modes import mode_name
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.evaluate import load_learner
from simrl.evaluation.results import record, table
from simrl.experiment.fit import fit
from simrl.runs import RunFolder, read_rows
from simrl.training.tracking import Tracker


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
    if not (frames := folder.finished_frames()):
        return False
    # Only the environment knows how many frames the default budget is.
    trained = folder.read_config()["frames"] is None if config.frames is None else frames >= config.frames
    return trained and not unscored_modes(config)


def unscored_modes(config: Config) -> list[str]:
    """The modes that lack some of their episodes at the frame where the run finished."""
    folder = RunFolder(str(config.run_dir))
    frames = str(folder.finished_frames())
    played = {(row["mode"], int(row["episode"])) for row in read_rows(folder.evaluations) if row["frames"] == frames}
    return [name for name in map(mode_name, config.eval.modes) if (name, config.eval.episodes - 1) not in played]
