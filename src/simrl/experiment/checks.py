"""What a run checks, and says, before it starts."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simrl.config import Config
from simrl.config.schema import GENERATED_IMAGES
from simrl.config.stored import own_modules
from simrl.errors import UserError
from simrl.experiment.room import size
from simrl.runs import RunFolder, is_free, read_rows
from simrl.training.loop import Training
from simrl.yaml_files import Tree


def check_folder(folder: RunFolder, config: Config, option: str = "--run_dir") -> None:
    """Refuses a folder that holds another run, or files that are not a run's. `option` is what chose the folder."""
    if not folder.config.exists():
        if taken := [path.name for path in folder.outputs if path.exists()]:
            raise UserError(f"{folder.path} is not a run folder, but holds {taken[0]}. Choose another {option}.")
    elif _has_results(folder) and (changes := list(_differences(_stored(folder, config, option), config.to_tree()))):
        listed = "; ".join(changes[:4]) + ("; and more" if len(changes) > 4 else "")
        raise UserError(
            f"{folder.path} holds a run with other settings: {listed}.\n"
            f"Choose another {option}, or continue that run as it was: simrl fit --config {folder.config}"
        )


def check_extension(folder: RunFolder, training: Training) -> None:
    """Refuses to go on from a finished run that lacks what it ended with."""
    needed = [folder.checkpoint, *([] if training.on_policy else [folder.replay])]
    if folder.finished.exists() and (gone := [path for path in needed if not path.exists()]):
        raise UserError(f"{gone[0]} was dropped or is gone, so the run cannot be extended. Choose another --run_dir.")


def _stored(folder: RunFolder, config: Config, option: str) -> Tree:
    """The folder's config with today's defaults. If it names code that the user's does not, none of it is imported."""
    tree: Tree = folder.read_config() | {"import_dirs": []}
    if foreign := set(own_modules(tree)) - set(own_modules(config.to_tree())):
        raise UserError(f"{folder.path} holds a run with other code: {min(foreign)}. Choose another {option}.")
    return Config.from_tree(tree).to_tree()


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
        if before == now or is_free(prefix + key) or (prefix + key == "overlay_images" and _moved(before, now)):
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


def announce(training: Training, folder: RunFolder) -> None:
    learner, footprint = training.learner, training.footprint
    start = f"Continuing from frame {learner.progress.frames:,}" if learner.progress.frames else "Training"
    store = "A rollout" if training.on_policy else "The replay"
    place = "of memory" if footprint.replay_in_memory else "on the GPU" if training.replay_device else "on disk"
    print(
        f"{start} on {training.config.task} to {training.frames:,} frames ({training.agent_steps:,} agent steps), "
        f"on {learner.device.type} in {'bf16' if learner.bf16 else 'float32'}.\n"
        f"{store} will take {size(footprint.replay)} {place}, "
        f"and {folder.path} {size(footprint.disk)} of disk.",
        flush=True,
    )
    # A replay's first update comes with the warm-up's last step, and a rollout's a turn later.
    turns = math.ceil(training.config.warmup.steps / training.steps_per_turn) + bool(training.on_policy)
    if training.frames < (first := turns * training.frames_per_turn):
        print(f"Nothing will be learned before frame {first:,}. Raise --frames, or lower --warmup.steps.")
