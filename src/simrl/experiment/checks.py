"""What a run checks, and says, before it starts."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from simrl.config import Config
from simrl.config.layers import Tree
from simrl.config.schema import GENERATED_IMAGES
from simrl.errors import UserError
from simrl.runs import RunFolder, read_rows
from simrl.training.loop import Training

# Settings that do not change what is learned, so a continued run may change them.
FREE_SETTINGS = (
    *("frames", "run_dir", "device", "checkpoint_minutes", "import_dirs", "data_dir", "video_dir"),
    *("eval", "wandb", "replay.on_disk", "env.workers"),
)


def check_folder(folder: RunFolder, config: Config) -> None:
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
        if before == now or prefix + key in FREE_SETTINGS or (prefix + key == "overlay_images" and _moved(before, now)):
            continue
        if isinstance(before, dict) and isinstance(now, dict):
            yield from _differences(before, now, f"{prefix}{key}.")
        else:
            before, now = (
                value.get("class_path", "set") if isinstance(value, dict) else value for value in (before, now)
            )
            yield f"{prefix}{key} was {before}, now {now}"


def _moved(old: Any, new: Any) -> bool:
    """Whether an image folder has only changed place, as it does when each job unpacks its own copy."""
    return GENERATED_IMAGES not in (old, new) and not Path(old).exists()


def check_room(training: Training, folder: RunFolder) -> None:
    footprint = training.footprint()
    if footprint.replay_in_memory > (available := psutil.virtual_memory().available):
        advice = "Pass --replay.on_disk=true, or lower --replay.capacity or --frames."
        raise UserError(
            f"{_store(training)} needs {_size(footprint.replay)} of memory, and {_size(available)} is available. "
            + ("Lower --agent.envs or --agent.rollout_steps." if training.on_policy else advice)
        )
    existing = next(path for path in (folder.path, *folder.path.parents) if path.exists())
    # In blocks, because the mapped frames are a sparse file.
    written = sum(
        512 * path.stat().st_blocks for path in [*folder.checkpoint.parent.rglob("*"), *folder.mapped_frames.glob("*")]
    )
    if footprint.disk - written > (free := shutil.disk_usage(existing).free):
        raise UserError(
            f"The run needs {_size(footprint.disk - written)} of disk, and {existing} has {_size(free)} free. "
            "Choose another --run_dir, or lower --replay.capacity or --frames."
        )


def announce(training: Training, folder: RunFolder) -> None:
    learner, footprint = training.learner, training.footprint()
    start = f"Continuing from frame {learner.progress.frames:,}" if learner.progress.frames else "Training"
    place = "of memory" if footprint.replay_in_memory else "on disk"
    print(
        f"{start} on {training.config.task} to {training.frames:,} frames ({training.agent_steps:,} agent steps), "
        f"on {learner.device.type} in {'bf16' if learner.bf16 else 'float32'}.\n"
        f"{_store(training)} will take {_size(footprint.replay)} {place}, "
        f"and {folder.path} {_size(footprint.disk)} of disk.",
        flush=True,
    )
    # A replay's first update comes with the warm-up's last step, and a rollout's a turn later.
    turns = math.ceil(training.config.warmup.steps / training.steps_per_turn) + bool(training.on_policy)
    if training.frames < (first := turns * training.frames_per_turn):
        print(
            f"Nothing will be learned: the first update is at frame {first:,}. Raise --frames, or lower --warmup.steps."
        )


def _store(training: Training) -> str:
    return "A rollout" if training.on_policy else "The replay"


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
