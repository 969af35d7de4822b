"""Trains a run to the end of its budget, from the start or from its checkpoint."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import lightning

from simrl.config import Config
from simrl.evaluation.episodes import Evaluator, Score
from simrl.evaluation.results import record, table
from simrl.experiment.checks import announce, check_extension, check_folder
from simrl.experiment.room import check_room
from simrl.files import write_atomically
from simrl.report.curve import save_curve
from simrl.runs import RunFolder
from simrl.training.learner import Turn
from simrl.training.loop import Training
from simrl.training.rehearsal import rehearse
from simrl.training.tracking import Tracker


def fit(config: Config) -> None:
    """Trains, evaluates and plots, all in `config.run_dir`. Everything is checked before anything is written."""
    folder = RunFolder(str(config.run_dir))
    check_folder(folder, config)
    tracker, evaluator, training = Tracker(config), Evaluator(config), Training(config)
    learner, ranks = training.learner, training.ranks
    with training, ExitStack() as held:
        if (frames := folder.finished_frames()) >= training.frames:
            if ranks.first and not config.replay.keep:
                with folder.claimed():
                    folder.drop_replay()
            extension = " A larger --frames would extend it." if training.on_policy or folder.replay.exists() else ""
            print(f"{folder.path} has finished, at frame {frames:,}.{extension}")
            return
        check_extension(folder, training)
        rehearse(learner, training.env.observation_space.shape or ())
        check_room(training, folder)
        # No rank writes until all have checked the folder, and the first holds it.
        ranks.wait()
        if ranks.first:
            held.enter_context(folder.claimed())
            held.enter_context(tracker.open(folder.path))
        ranks.wait()
        training.prepare(folder, tracker)
        if ranks.first:
            folder.write_config(config.to_yaml())
            folder.finished.unlink(missing_ok=True)
            announce(training, folder)

        def evaluate() -> list[Score]:
            scores = evaluator(learner)
            return record(scores, learner.progress.frames, folder, tracker, config.eval.clips) if ranks.first else []

        periodic = [_Every(config.eval.every, training, evaluate)] if config.eval.every else []
        training.run([training.checkpoints, *periodic])
        if ranks.first:
            print(table(evaluate()))
            _finish(folder, config, learner.progress.frames)


def _finish(folder: RunFolder, config: Config, frames: int) -> None:
    save_curve(folder, f"{config.task}, seed {config.seed}")
    shutil.rmtree(folder.mapped_frames, ignore_errors=True)
    with write_atomically(folder.finished, "w") as file:
        file.write(f"{frames}\n")
    if not config.replay.keep:
        folder.drop_replay()
    pictures = f", a picture in {folder.picture} and clips in {folder.clips}" if config.eval.clips else ""
    print(f"Finished. The learning curve is in {folder.curve}{pictures}.")


class _Every(lightning.Callback):
    """Calls `action` at the first step that reaches each multiple of `frames`, except the run's last."""

    def __init__(self, frames: int, training: Training, action: Callable[[], object]) -> None:
        self.frames, self.training, self.action = frames, training, action

    def on_train_start(self, *_: Any) -> None:
        # The run may have been stopped in the middle of this very call. Later in the warm-up's burst, it was not.
        progress, warmup = self.training.learner.progress, self.training.config.warmup
        if self.training.on_policy or progress.agent_steps != warmup.steps or progress.updates <= 1:
            self._call_if_due()

    def on_train_batch_end(self, _: Any, learner: Any, outputs: Any, turn: Turn, index: int) -> None:
        if turn.collected is not None:
            self._call_if_due()

    def _call_if_due(self) -> None:
        now, turn = self.training.learner.progress.frames, self.training.frames_per_turn
        if 0 < now < self.training.frames and now // self.frames > (now - turn) // self.frames:
            with self.training.checkpoints.saved():
                self.action()
