"""The scores of a report, and their tables as plain text cells."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simrl.report.runs import Group, differences_across_tasks
from simrl.report.statistics import interquartile_mean, stratified_interval
from simrl.runs import read_rows

NO_VALUE = "–"


class Result(NamedTuple):
    """One method in one mode, on a task or over several. `std` is over the seeds' means, and divides by n."""

    mode: str
    task: str
    method: str
    n: int
    mean: float
    std: float | None
    iqm: float
    iqm_low: float | None
    iqm_high: float | None
    published_mean: float | None
    published_std: float | None


class Table(NamedTuple):
    """`robust` tells the interquartile means from the paper's kind of table."""

    title: str
    header: list[str]
    rows: list[list[str]]
    robust: bool


def results(groups: Sequence[Group], notes: list[str]) -> Iterator[Result]:
    for mode in dict.fromkeys(mode for group in groups for mode in group.modes):
        scored = [group for group in groups if mode in group.modes]
        for group in scored:
            yield _result(mode, group.task, [group])
        for title, tasks in suites(scored, notes):
            yield _result(mode, title, tasks)


def suites(groups: Sequence[Group], notes: list[str]) -> Iterator[tuple[str, list[Group]]]:
    """Each method's groups over all the dm_control tasks, whose returns share a scale, if it ran them all alike."""
    by_noise: dict[str, list[Group]] = defaultdict(list)
    for group in groups:
        if re.match(r"(?!maze)\w+-\w+($|,)", group.task):
            by_noise[group.runs[0].noise].append(group)
    for noise, suite in by_noise.items():
        count = len({group.task for group in suite})
        for method in dict.fromkeys(group.method for group in suite) if count > 1 else ():
            own = [group for group in suite if group.method == method]
            if keys := differences_across_tasks(own):
                notes.append(f"{method} is not averaged over tasks, on which it differs in {', '.join(keys)}.")
            elif len(own) < count:
                notes.append(f"{method} is not averaged over tasks: it has {len(own)} of the {count}.")
            else:
                yield f"all {count} tasks" + ("" if noise == "none" else f", {noise} noise"), own


def tables(scores: Sequence[Result]) -> Iterator[Table]:
    """For each mode, tasks by methods. Published figures have columns of their own, on the right."""
    for robust in (False, True):
        for mode in dict.fromkeys(score.mode for score in scores):
            cells = {(score.task, score.method): score for score in scores if score.mode == mode}
            tasks, methods = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
            # Variants of a method share its column.
            cited = {
                (task, method.split(" (")[0]): score
                for (task, method), score in cells.items()
                if score.published_mean is not None and not robust
            }
            names = list(dict.fromkeys(name for _, name in cited))
            rows = [
                [
                    task,
                    *((_robust if robust else _plain)(cells.get((task, method))) for method in methods),
                    *(_published(cited.get((task, name))) for name in names),
                ]
                for task in tasks
            ]
            kind = "interquartile mean [95% interval]" if robust else "mean ± deviation over n runs"
            yield Table(f"{mode}: {kind}", ["task", *methods, *(f"{name}, published" for name in names)], rows, robust)


def _result(mode: str, task: str, groups: Sequence[Group]) -> Result:
    scores = [group.final_scores(mode) for group in groups]
    cited = [
        _published_scores().get((mode.split(" (")[0], group.task, _published_name(group, mode))) for group in groups
    ]
    low, high = stratified_interval(*scores) or (None, None)
    known = [pair for pair in cited if pair]
    return Result(
        mode,
        task,
        groups[0].method,
        sum(map(len, scores)),
        statistics.fmean(map(statistics.fmean, scores)),
        statistics.pstdev(scores[0]) if len(groups) == 1 else None,
        float(interquartile_mean(*scores)),
        low,
        high,
        statistics.fmean(mean for mean, _ in known) if known == cited else None,
        known[0][1] if len(known) == len(groups) == 1 else None,
    )


def _published_name(group: Group, mode: str) -> str:
    """PAD's published scores are those with adaptation."""
    return "" if (group.runs[0].name == "pad") != ("(adapted)" in mode) else group.runs[0].name


@cache
def _published_scores() -> dict[tuple[str, str, str], tuple[float, float]]:
    """Tables 2 to 4 of the SIM paper (Wu et al., 2022)."""
    rows = read_rows(Path(__file__).with_name("published.csv"))
    return {(row["mode"], row["task"], row["method"]): (float(row["mean"]), float(row["std"])) for row in rows}


def _numbers(*values: float | None) -> list[str]:
    """All with the decimals that suit the first."""
    size = abs(values[0] or 0)
    return [f"{value:.{0 if size >= 100 else 1 if size >= 10 else 2}f}" for value in values if value is not None]


def _plain(score: Result | None) -> str:
    if not score:
        return NO_VALUE
    # "± 0" would read as perfect agreement.
    return " ± ".join(_numbers(score.mean, score.std if score.n > 1 else None)) + f" (n={score.n})"


def _robust(score: Result | None) -> str:
    if not score:
        return NO_VALUE
    centre, *interval = _numbers(score.iqm, score.iqm_low, score.iqm_high)
    return centre + (f" [{', '.join(interval)}]" if interval else "") + f" (n={score.n})"


def _published(score: Result | None) -> str:
    values = [] if score is None else [score.published_mean, score.published_std]
    return " ± ".join(f"{value:.0f}" for value in values if value is not None) or NO_VALUE
