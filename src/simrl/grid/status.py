"""Where each run of a grid stands."""

from collections import Counter
from collections.abc import Collection
from typing import Literal, get_args

from simrl.errors import UserError
from simrl.experiment.checks import check_folder
from simrl.experiment.complete import is_complete
from simrl.grid.plan import Cell
from simrl.runs import read_rows

State = Literal["finished", "running", "queued", "stopped", "failed", "missing"]


def check_cell(cell: Cell) -> None:
    """Refuses a folder whose run is not the one that the grid asks for, or the start of it."""
    folder, wanted = cell.job.folder, cell.config.frames
    check_folder(folder, cell.config, "--out")
    had = folder.read_config()["frames"] if (frames := folder.finished_frames()) else wanted
    if had != wanted and (wanted or 0) < (had or frames):
        raise UserError(
            f"{folder.path} has finished at frame {frames:,}, and frames is now {wanted or 'unset'}. "
            "Set it to that or more, or choose another --out."
        )


def state_of(cell: Cell, queued: Collection[str] = ()) -> State:
    if cell.job.is_running():
        return "running"
    if is_complete(cell.config):
        return "finished"
    if cell.job.name in queued:
        return "queued"
    if cell.job.failure.exists():
        return "failed"
    return "stopped" if cell.job.folder.config.exists() else "missing"


def frames_done(cell: Cell) -> int:
    return max((int(row["frames"]) for row in read_rows(cell.job.folder.metrics) if row["seconds"]), default=0)


def describe(cell: Cell, state: State) -> str:
    detail = ""
    if state == "failed":
        detail = f": {cell.job.failure.read_text(encoding='utf-8')} (see {cell.job.log})"
    elif state in ("running", "stopped"):
        detail = f", at frame {frames_done(cell):,}"
    return f"{state:<8}  {cell.job.name}{detail}"


def summary(states: Collection[State]) -> str:
    counts = Counter(states)
    return f"{len(states)} runs: " + ", ".join(f"{counts[state]} {state}" for state in get_args(State) if counts[state])
