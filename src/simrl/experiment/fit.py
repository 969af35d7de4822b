"""Trains a run to the end of its budget, from the start or from its checkpoint."""

import shutil
from collections.abc import Callable, Iterator
from typing import Any

import lightning
import psutil

from simrl.config import Config
from simrl.config.layers import Tree
from simrl.errors import UserError
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.results import record, table
from simrl.files import write_atomically
from simrl.report.curve import save_curve
from simrl.runs import RunFolder, read_rows
from simrl.training.loop import Training
from simrl.training.tracking import Tracker

# Settings that do not change what is learned, so a continued run may change them.
FREE_SETTINGS = (
    *("frames", "run_dir", "device", "checkpoint_minutes", "import_dirs", "data_dir", "video_dir"),
    *("eval", "wandb", "replay.on_disk"),
)


def fit(config: Config) -> None:
    """Trains, evaluates and plots, all in `config.run_dir`. Everything is checked before anything is written."""
    folder = RunFolder(str(config.run_dir))
    _check_folder(folder, config)
    tracker, evaluator, training = Tracker(config), Evaluator(config), Training(config)
    learner = training.learner
    with training.env:
        if folder.finished.exists() and (frames := int(folder.finished.read_text())) >= training.frames:
            print(f"{folder.path} has finished, at frame {frames:,}. A larger --frames would extend it.")
            return
        if folder.finished.exists() and not folder.checkpoint.exists():
            raise UserError(f"{folder.checkpoint} is gone, so the run cannot be extended. Choose another --run_dir.")
        training.check_images()
        _check_room(training, folder)
        with folder.claimed(), tracker.open(folder.path):
            training.prepare(folder, tracker)
            with write_atomically(folder.config, "w", encoding="utf-8") as file:
                file.write(config.to_yaml())
            folder.finished.unlink(missing_ok=True)
            _announce(training, folder)

            def evaluate() -> str:
                return table(record(evaluator(learner), learner.progress.frames, folder, tracker, config.eval.clips))

            training.run([_Every(config.eval.every, training, evaluate)] if config.eval.every else [])
            print(evaluate())
            save_curve(folder, f"{config.task}, seed {config.seed}")
            shutil.rmtree(folder.mapped_frames, ignore_errors=True)
            with write_atomically(folder.finished, "w") as file:
                file.write(f"{learner.progress.frames}\n")
    pictures = f", a picture in {folder.picture} and clips in {folder.clips}" if config.eval.clips else ""
    print(f"Finished. The learning curve is in {folder.curve}{pictures}.")


class _Every(lightning.Callback):
    """Calls `action` at the first step that reaches each multiple of `frames`, except the run's last."""

    def __init__(self, frames: int, training: Training, action: Callable[[], object]) -> None:
        self.frames, self.progress, self.action = frames, training.learner.progress, action
        self.done = self.progress.frames // frames
        self.last_frame = training.frames

    def on_train_batch_end(self, *_: Any) -> None:
        if self.progress.frames // self.frames > self.done and self.progress.frames < self.last_frame:
            self.done = self.progress.frames // self.frames
            self.action()


def _check_folder(folder: RunFolder, config: Config) -> None:
    """Refuses a folder that holds another run, or files that are not a run's."""
    if not folder.config.exists():
        if taken := [path.name for path in folder.outputs if path.exists()]:
            raise UserError(f"{folder.path} is not a run folder, but holds {taken[0]}. Choose another --run_dir.")
    elif _has_results(folder) and (
        changes := list(_differences(Config.from_tree(folder.read_config()).to_tree(), config.to_tree()))
    ):
        listed = "; ".join(changes[:4]) + ("; and more" if len(changes) > 4 else "")
        raise UserError(f"{folder.path} holds a run with other settings: {listed}.\nChoose another --run_dir.")


def _has_results(folder: RunFolder) -> bool:
    """False for a run that failed before its first update, which a corrected command may replace."""
    return (
        folder.checkpoint.exists()
        or folder.evaluations.exists()
        or any(row["updates"] != "0" for row in read_rows(folder.metrics))
    )


def _differences(old: Tree, new: Tree, prefix: str = "") -> Iterator[str]:
    for key in dict.fromkeys([*new, *old]):
        before, now = old.get(key), new.get(key)
        if before == now or prefix + key in FREE_SETTINGS:
            continue
        if isinstance(before, dict) and isinstance(now, dict):
            yield from _differences(before, now, f"{prefix}{key}.")
        else:
            before, now = (
                value.get("class_path", "set") if isinstance(value, dict) else value for value in (before, now)
            )
            yield f"{prefix}{key} was {before}, now {now}"


def _check_room(training: Training, folder: RunFolder) -> None:
    footprint = training.footprint()
    if footprint.replay_in_memory > (available := psutil.virtual_memory().available):
        raise UserError(
            f"The replay needs {_size(footprint.replay)} of memory, and {_size(available)} is available. "
            "Pass --replay.on_disk=true, or lower --replay.capacity or --frames."
        )
    existing = next(path for path in (folder.path, *folder.path.parents) if path.exists())
    written = sum(path.stat().st_size for path in folder.checkpoint.parent.rglob("*"))
    if footprint.disk - written > (free := shutil.disk_usage(existing).free):
        raise UserError(
            f"The run needs {_size(footprint.disk - written)} of disk, and {existing} has {_size(free)} free. "
            "Choose another --run_dir, or lower --replay.capacity or --frames."
        )


def _announce(training: Training, folder: RunFolder) -> None:
    learner, footprint = training.learner, training.footprint()
    start = f"Continuing from frame {learner.progress.frames:,}" if learner.progress.frames else "Training"
    print(
        f"{start} on {training.config.task} to {training.frames:,} frames ({training.agent_steps:,} agent steps), "
        f"on {learner.device.type} in {'bf16' if learner.bf16 else 'float32'}.\n"
        f"The replay will take {_size(footprint.replay)} {'of memory' if footprint.replay_in_memory else 'on disk'}, "
        f"and {folder.path} {_size(footprint.disk)} of disk.",
        flush=True,
    )


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
