"""Writes a whole report from run folders."""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from simrl.errors import UserError
from simrl.report.curves import figures
from simrl.report.formats import latex, markdown, write_csv
from simrl.report.runs import Group, find_runs, group_runs, note_gaps
from simrl.report.tables import Result, Table, results, tables

MOST_CLIP_BYTES = 30_000_000
MARK = ".simrl_report"


class Report(NamedTuple):
    """`notes` say what is missing, and what was left out or kept apart."""

    scores: list[Result]
    tables: list[Table]
    notes: list[str]


def build_report(roots: Iterable[Path], out: Path) -> Report:
    """Reads every run in or under `roots`, and writes the tables, the curves and `index.html` into `out`."""
    notes: list[str] = []
    if not (groups := group_runs(find_runs(roots, notes), notes)):
        raise UserError(f"There is no finished run there{f', only {len(notes)} unfinished' if notes else ''}.")
    _clear(out)
    note_gaps(groups, notes)
    scores = list(results(groups, notes))
    drawn, clips = {}, _clips(groups, notes)
    report = Report(scores, list(tables(scores)), list(dict.fromkeys(notes)))
    for kind, figure in figures(groups):
        path = out / f"curves-{re.sub(r'[^A-Za-z0-9_+]+', '-', kind).strip('-')}.png"
        figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
        path.write_bytes(picture.getvalue())
        drawn[kind] = _data_url(picture.getvalue(), "png")
        # The first drawing has placed everything.
        figure.set_layout_engine("none")
        figure.savefig(path.with_suffix(".pdf"))

    write_csv(out / "scores.csv", Result._fields, scores)
    seeds = (
        (mode, group.task, group.method, run.seed, run.frames, run.episodes[mode], by_frame[run.frames])
        for group in groups
        for run in group.runs
        for mode, by_frame in run.scores.items()
        if run.frames in by_frame
    )
    write_csv(out / "seeds.csv", ("mode", "task", "method", "seed", "frames", "episodes", "return"), seeds)
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
    texts = {
        "tables.md": markdown(report.tables, report.notes),
        "tables.tex": latex(report.tables),
        "index.html": template.render(report=report, groups=groups, curves=drawn, clips=clips),
    }
    for name, text in texts.items():
        (out / name).write_text(text, encoding="utf-8")
    return report


def _clear(out: Path) -> None:
    """Removes an earlier report's curves, which may be of other runs. It replaces no file that is not a report's."""
    curves = [*out.glob("curves-*.png"), *out.glob("curves-*.pdf")]
    names = ("index.html", "tables.md", "tables.tex", "scores.csv", "seeds.csv")
    if not (out / MARK).exists() and (
        taken := [path for path in [*curves, *(out / name for name in names)] if path.exists()]
    ):
        raise UserError(f"{taken[0]} is not a report's, and would be replaced. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    for path in curves:
        path.unlink()


def _clips(groups: Sequence[Group], notes: list[str]) -> dict[str, list[tuple[str, str]]]:
    """By task, the last clips of each group's first seed, for as long as they fit the page."""
    clips, room, skipped = defaultdict(list), MOST_CLIP_BYTES, 0
    for group in sorted(groups, key=lambda group: group.task):
        run = group.runs[0]
        for path in sorted(run.folder.clips.glob(f"*-{run.frames}.gif")):
            if path.stat().st_size > room:
                skipped += 1
            # A stranger's folder could link a clip's name to a private file.
            elif not path.is_symlink() and (clip := path.read_bytes()).startswith(b"GIF8"):
                room -= len(clip)
                clips[group.task].append((f"{group.method}: {path.stem.rpartition('-')[0]}", _data_url(clip, "gif")))
    if skipped:
        notes.append(
            f"{skipped} clips did not fit the page's {MOST_CLIP_BYTES // 10**6} MB. They are in the run folders."
        )
    return clips


def _data_url(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
