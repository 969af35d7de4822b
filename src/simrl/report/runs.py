"""Finds run folders, and sorts them into the groups whose seeds may be averaged. It imports no code that they name."""

import math
import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from simrl.errors import UserError
from simrl.migrations import LATER_SETTINGS
from simrl.runs import RunFolder, is_free, read_rows
from simrl.yaml_files import dotted

# Their defaults follow the task, so one method has different values on different tasks.
FOLLOW_THE_TASK = ("objectives.db.kl_weight", "objectives.db.nce_weight")
MOST_NAMED_DIFFERENCES = 2


class Run:
    """What a report reads from one finished run.

    Attributes:
        task: with its noise, if there is any.
        settings: by dotted key, all that shapes learning apart from the task and the seed. `frames` is where it ended.
        scores: the mean return by mode and frame. A mode that had only some of its files says so in its name.
        episodes: by mode, how many were played where it finished.
    """

    def __init__(self, folder: RunFolder) -> None:
        config = folder.read_config()
        self.folder, self.frames, self.seed = folder, folder.finished_frames(), config["seed"]
        self.name = str(config.get("name") or folder.path.name.split(f"-{config['task']}")[0])
        self.noise = config.get("noise", "none")
        self.task = str(config["task"]) + ("" if self.noise == "none" else f", {self.noise} noise")
        self.settings = {"frames": self.frames} | {
            key: value
            for key, value in (LATER_SETTINGS | dotted(config)).items()
            if value is not None and not is_free(key) and key not in ("task", "noise", "seed")
        }
        episodes: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in read_rows(folder.evaluations):
            mode = row["mode"] + (f" ({row['assets']})" if row.get("assets") else "")
            if not math.isfinite(value := float(row["return"])):
                raise UserError(f"{folder.evaluations.name} has the return {value}")
            episodes[mode][int(row["frames"])].append(value)
        self.episodes = {mode: len(by[self.frames]) for mode, by in episodes.items() if self.frames in by}
        self.scores = {
            mode: {at: statistics.fmean(values) for at, values in by.items()} for mode, by in episodes.items()
        }
        rows = read_rows(folder.metrics)
        self.agent_steps = int(rows[-1]["agent_steps"]) if rows else None
        ended = [
            (row["frames"], row["episode_return"], row.get("episodes") or 1) for row in rows if row["episode_return"]
        ]
        self.training = np.array(ended, float).reshape(-1, 3)


@dataclass
class Group:
    """The runs of one method on one task, which differ in their seeds alone."""

    method: str
    task: str
    runs: list[Run] = field(default_factory=list)

    def final_scores(self, mode: str) -> list[float]:
        """Of the seeds that were scored in `mode` where they finished."""
        return [run.scores[mode][run.frames] for run in self.runs if run.frames in run.scores.get(mode, {})]

    @cached_property
    def modes(self) -> list[str]:
        return [
            mode for mode in dict.fromkeys(mode for run in self.runs for mode in run.scores) if self.final_scores(mode)
        ]


def find_runs(roots: Iterable[Path], notes: list[str]) -> list[Run]:
    """The finished runs in or under `roots`. Every other run gets a note."""
    runs = []
    for folder in {folder.path.resolve(): folder for root in roots for folder in _folders(root)}.values():
        if not folder.finished_frames():
            notes.append(f"Left out, as it has not finished: {folder.path}")
            continue
        try:
            runs.append(Run(folder))
        except (KeyError, TypeError, ValueError) as error:
            cause = error if isinstance(error, UserError) else f"a file lacks or garbles {error}"
            raise UserError(f"{folder.path} cannot be read: {cause}. Restore it, or move it away.") from error
    return runs


def group_runs(runs: Sequence[Run], notes: list[str]) -> list[Group]:
    """Runs of one name with other settings or budgets form other groups, whose names say how they differ."""
    named: dict[tuple[str, str], dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        named[run.name, run.task][repr(sorted(run.settings.items()))].append(run)
    splitting: dict[str, dict[str, None]] = defaultdict(dict)
    for (name, _), variants in named.items():
        splitting[name] |= dict.fromkeys(differences([alike[0] for alike in variants.values()]))

    groups, numbers = [], defaultdict[str, dict[str, int]](dict)
    for (name, task), variants in named.items():
        for alike in variants.values():
            suffix = ", ".join(f"{key}={_short(alike[0].settings.get(key))}" for key in splitting[name])
            if len(splitting[name]) > MOST_NAMED_DIFFERENCES:
                if suffix not in numbers[name]:
                    numbers[name][suffix] = len(numbers[name]) + 1
                    notes.append(f"{name} (variant {numbers[name][suffix]}) has {suffix}")
                suffix = f"variant {numbers[name][suffix]}"
            groups.append(Group(f"{name} ({suffix})" if suffix else name, task, _one_per_seed(alike, notes)))
    return groups


def differences(runs: Sequence[Run]) -> list[str]:
    """The keys of the settings on which `runs` disagree."""
    keys = dict.fromkeys(key for run in runs for key in run.settings)
    return [key for key in keys if any(run.settings.get(key) != runs[0].settings.get(key) for run in runs)]


def differences_across_tasks(groups: Sequence[Group]) -> list[str]:
    """What keeps one method's groups from being averaged. Equal agent steps are an equal budget too."""
    runs = [group.runs[0] for group in groups]
    same_steps = runs[0].agent_steps and len({run.agent_steps for run in runs}) == 1
    return [key for key in differences(runs) if not (key == "frames" and same_steps)]


def note_gaps(groups: Sequence[Group], notes: list[str]) -> None:
    """Flags the tasks and seeds that only some methods have, and the scores that only some seeds have."""
    seeds = {run.seed for group in groups for run in group.runs}
    tasks = dict.fromkeys(group.task for group in groups)
    for method in dict.fromkeys(group.method for group in groups):
        own = [group for group in groups if group.method == method]
        if keys := [key for key in differences_across_tasks(own) if key not in FOLLOW_THE_TASK]:
            notes.append(f"{method} differs between tasks in {', '.join(keys)}.")
        if absent := [task for task in tasks if all(group.task != task for group in own)]:
            notes.append(f"No runs of {method} on {'; '.join(absent)}")
        for group in own:
            task = group.task
            if missing := sorted(seeds - {run.seed for run in group.runs}):
                notes.append(f"Missing seeds of {method} on {task}: {', '.join(map(str, missing))}")
            for run in group.runs:
                if unscored := [mode for mode in group.modes if run.frames not in run.scores.get(mode, {})]:
                    notes.append(f"Not scored in {', '.join(unscored)} at its last frame: {run.folder.path}")
            for mode in group.modes:
                if len(counts := sorted({run.episodes[mode] for run in group.runs if mode in run.episodes})) > 1:
                    notes.append(
                        f"Seeds of {method} on {task} have from {counts[0]} to {counts[-1]} episodes in {mode}."
                    )
            if not group.modes:
                notes.append(f"No seed of {method} on {task} was scored at its last frame.")


def _folders(root: Path) -> Iterator[RunFolder]:
    if not root.is_dir():
        raise UserError(f"There is no folder {root}.")
    seen = set()
    for path, folders, files in os.walk(root, followlinks=True):
        folders.sort()
        if (real := Path(path).resolve()) in seen:
            folders.clear()
        elif "config.yaml" in files and {"metrics.csv", "eval.csv", "finished"} & set(files):
            folders[:] = [name for name in folders if name not in ("checkpoints", "clips", "wandb")]
            yield RunFolder(path)
        seen.add(real)


def _one_per_seed(runs: Sequence[Run], notes: list[str]) -> list[Run]:
    by_seed: dict[int, Run] = {}
    for run in sorted(runs, key=lambda run: -sum(run.episodes.values())):
        if (first := by_seed.setdefault(run.seed, run)) is not run:
            notes.append(f"Left out, as it repeats the seed and settings of {first.folder.path}: {run.folder.path}")
    return sorted(by_seed.values(), key=lambda run: run.seed)


def _short(value: Any) -> str:
    return "null" if value is None else str(value)
