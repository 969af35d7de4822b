"""Keeps evaluations: in `eval.csv`, as clips, and in W&B."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

import filelock

from simrl.evaluation.episodes import ADAPTED, Score
from simrl.report.pictures import save_clip, save_sheet
from simrl.runs import Row, RunFolder, read_rows, write_rows
from simrl.training.tracking import Tracker

COLUMNS = ("frames", "mode", "episode", "return", "assets")
STILLS = 6


def record(scores: Iterable[Score], frames: int, folder: RunFolder, tracker: Tracker, clips: bool) -> list[Score]:
    """Saves each score as it arrives, so that an interrupted evaluation keeps the modes that it finished."""
    done: list[Score] = []
    logged: dict[str, float | Path] = {"frames": frames}
    for score in scores:
        _add_rows(folder, frames, score)
        logged[f"eval/{score.mode}"] = statistics.fmean(score.returns)
        if clips:
            clip = logged[f"clip/{score.mode}"] = (
                folder.clips / f"{score.mode.replace(ADAPTED, '-adapted')}-{frames}.gif"
            )
            save_clip(score.frames, clip)
        done.append(score)
    if clips:
        stills = {s.mode: [s.frames[i * (len(s.frames) - 1) // (STILLS - 1)] for i in range(STILLS)] for s in done}
        save_sheet(stills, folder.picture)
    tracker.log("evaluation", logged)
    return done


def table(scores: Sequence[Score]) -> str:
    """The mean return in each mode, ± the deviation over its episodes."""
    width = max(len(score.mode) for score in scores)
    lines = [f"{'mode':<{width}}  {'return':>8}   {'std':<7} episodes"]
    for score in scores:
        mean, deviation = statistics.fmean(score.returns), statistics.pstdev(score.returns)
        lines.append(f"{score.mode:<{width}}  {mean:8.1f} ± {deviation:<7.1f} {len(score.returns):<8}  {score.assets}")
    return "\n".join(line.rstrip() for line in lines)


def _add_rows(folder: RunFolder, frames: int, score: Score) -> None:
    """An episode that is played again replaces its row. Every other row stays."""
    new = [
        dict(zip(COLUMNS, (frames, score.mode, *row, score.assets), strict=True)) for row in enumerate(score.returns)
    ]
    with filelock.FileLock(folder.path / ".eval.lock"):
        rows: list[Row] = [*read_rows(folder.evaluations), *new]
        unique = {tuple(str(row[column]) for column in COLUMNS if column != "return"): row for row in rows}
        write_rows(folder.evaluations, COLUMNS, unique.values())
