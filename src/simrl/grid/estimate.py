"""Projects the hours and the disk that the rest of a grid needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simrl.envs.settings import make_env
from simrl.experiment.bench import bench
from simrl.grid.plan import Cell
from simrl.grid.status import frames_done


class Cost(NamedTuple):
    """What one run still needs, and what it holds on disk once it has finished."""

    hours: float
    memory_gb: float
    disk_gb: float
    kept_gb: float


def estimate(cells: Sequence[Cell]) -> Iterator[Cost]:
    """Times a few steps of each variant, once for each action repeat among its tasks."""
    repeats, timed = {}, {}
    for cell in cells:
        if (task := (cell.variant, cell.config.task)) not in repeats:
            with make_env(cell.config.task, cell.config.env) as env:
                repeats[task] = env.get_wrapper_attr("action_repeat")
        if (kind := (cell.variant, repeats[task])) not in timed:
            timed[kind] = bench(cell.config, steps=4)
        run = timed[kind]
        left = max(0.0, 1 - frames_done(cell) / run["frames"])
        kept = run["disk_gb"] if cell.config.replay.keep else run["checkpoint_gb"]
        yield Cost(left * run["hours"], run["memory_gb"], run["disk_gb"], kept)
