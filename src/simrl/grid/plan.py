"""Reads a grid's file into its runs, each with a checked config."""

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import yaml
from annotated_types import MinLen

from simrl.bounds import Count, Natural
from simrl.config import Config, load_config, preset_names
from simrl.config.arguments import check_arguments
from simrl.config.layers import NAMED_MAPS, merge_layers
from simrl.envs.settings import find_task
from simrl.errors import UserError
from simrl.grid.job import Job
from simrl.runs import is_free
from simrl.yaml_files import Tree, dotted, read_yaml

MOST_RUNS, LONGEST_NAME = 10_000, 80
OWN_KEYS = {"name": "methods", "task": "tasks", "seed": "seeds", "run_dir": "out"}


@dataclass(frozen=True, kw_only=True)
class GridSettings:
    """The keys of a grid's file. The manual explains each."""

    methods: Annotated[Sequence[str], MinLen(1)]
    tasks: Annotated[Sequence[str], MinLen(1)]
    seeds: Annotated[Sequence[Natural], MinLen(1)] = (0,)
    config: Sequence[str] = ()
    settings: dict[str, Any] | None = None
    vary: dict[str, Annotated[list[Any], MinLen(1)]] | None = None
    out: Path | None = None
    jobs: Count = 1
    slurm: dict[str, Any] | None = None


@dataclass(frozen=True)
class Cell:
    """One run of a grid. Its `variant` names the method and its varied settings."""

    variant: str
    config: Config
    job: Job


@dataclass(frozen=True)
class Grid:
    out: Path
    jobs: int
    slurm: Tree
    cells: list[Cell]


def load_grid(path: Path, replaced: Tree | None = None, overrides: Mapping[str, Any] | None = None) -> Grid:
    """Checks every run of a grid. `replaced` wins over the file's keys, and `overrides` over every run's."""
    grid, overrides = _read_settings(path, replaced or {}), dict(overrides or {})
    fixed, vary, out = dotted(grid.settings or {}) | overrides, grid.vary or {}, Path(str(grid.out))
    for key in OWN_KEYS.keys() & {*fixed, *vary}:
        raise UserError(f"A grid gives each run its own '{key}'. Set '{OWN_KEYS[key]}' in {path}.")
    for key in vary:
        if key in overrides:
            raise UserError(f"{path} varies '{key}', so --{key} cannot also fix it.")
        if is_free(key) and key != "frames":
            raise UserError(f"{path} varies '{key}', which does not change what is learned. Move it to 'settings'.")

    cells, used = [], set[str]()
    for method in grid.methods:
        sources = [
            name if name in preset_names() else path.parent / Path(name).expanduser() for name in (method, *grid.config)
        ]
        parts = merge_layers(sources, {})
        name = parts.get("name") or Path(method).stem
        for varied in _combinations(
            {key: values for key, values in vary.items() if _applies(key, parts, fixed | vary)}
        ):
            variant = ",".join([Path(method).stem, *(f"{key}={value}" for key, value in varied.items())])
            settings = {key: value for key, value in (fixed | varied).items() if _applies(key, parts, fixed | vary)}
            used |= settings.keys()
            for task, seed in itertools.product(map(find_task, grid.tasks), grid.seeds):
                job = Job(out, f"{_folder_name(variant)}/{_folder_name(task)}/seed{seed}")
                own = {"name": name, "task": task, "seed": seed, "run_dir": job.folder.path}
                try:
                    cells.append(Cell(variant, load_config(sources, settings | own), job))
                except UserError as error:
                    raise UserError(f"{job.name}: {error}") from error
    for key in {*fixed, *vary} - used:
        raise UserError(f"No method of {path} has the part that '{key}' belongs to. Check its spelling.")
    for name, copies in Counter(cell.job.name for cell in cells).most_common(1):
        if copies > 1:
            raise UserError(f"{path} names the run {name} {copies} times. Remove the repeat.")
    # A seed of everything comes before the next, so that a grid cut short still fills its table.
    cells.sort(key=lambda cell: grid.seeds.index(cell.config.seed))
    return Grid(out, grid.jobs, grid.slurm or {}, cells)


def _read_settings(path: Path, replaced: Tree) -> GridSettings:
    if not path.is_file():
        raise UserError(f"There is no grid file {path}.")
    given = {key: value for key, value in read_yaml(path).items() if value is not None}
    if isinstance(seeds := given.get("seeds"), int):
        raise UserError(f"seeds is {seeds}, which could be a seed or a count. List them, as in [0, 1, 2].")
    if isinstance(vary := given.get("vary"), dict):
        given["vary"] = dotted(vary)
    grid = GridSettings(**check_arguments(GridSettings, {"out": f"runs/{path.stem}"} | given | replaced))
    if "time" in (grid.slurm or {}):
        # As typed, because YAML reads 12:00:00 as a number in base 60.
        typed = yaml.load(path.read_text(encoding="utf-8-sig"), yaml.BaseLoader)["slurm"]["time"]
        if not str(typed).isdecimal():
            raise UserError(f"slurm.time is {typed}, but it should be a number of minutes, such as 720.")
    axes = [grid.methods, grid.tasks, grid.seeds, *(grid.vary or {}).values()]
    if (count := math.prod(map(len, axes))) > MOST_RUNS:
        raise UserError(f"{path} has {count:,} runs, and a grid may have {MOST_RUNS:,}. Split it.")
    return grid


def _applies(key: str, parts: Tree, settings: Mapping[str, Any]) -> bool:
    """False for a setting of an objective or a bonus that the method lacks, so that baselines can share a grid."""
    section, name = [*key.split("."), ""][:2]
    if section not in NAMED_MAPS or not name:
        return True
    return name in (parts.get(section) or {}) or f"{section}.{name}.class_path" in settings


def _combinations(vary: Mapping[str, Sequence[Any]]) -> Iterator[Tree]:
    return (dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values()))


def _folder_name(text: str) -> str:
    """Safe in a shell and in SLURM's patterns. Where that loses anything, a hash keeps names apart."""
    safe = re.sub(r"[^\w.,=+-]|^[.=+-]", "_", text)[:LONGEST_NAME]
    return safe if safe == text.replace("ALE/", "ALE_") else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
