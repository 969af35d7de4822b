"""Learning and generalization curves over seeds: figures 4 and 5 of the SIM paper."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from simrl.report.runs import Group, Run
from simrl.report.tables import suites

TRAINING = "training episodes"
POINTS, PANELS_ACROSS = 50, 3


class Curve(NamedTuple):
    """(T,) frames, and the (seeds, T) returns there."""

    frames: np.ndarray
    returns: np.ndarray


def figures(groups: Sequence[Group]) -> Iterator[tuple[str, Figure]]:
    """One for the training episodes, and one for each mode that was scored more than once in a run."""
    methods = list(dict.fromkeys(group.method for group in groups))
    for kind in [TRAINING, *dict.fromkeys(mode for group in groups for mode in group.modes)]:
        drawn = [(group, curve) for group in groups if (curve := curve_of(group, kind))]
        if any(len(curve.frames) > 1 for _, curve in drawn):
            yield kind, _figure(kind, drawn, methods)


def curve_of(group: Group, kind: str) -> Curve | None:
    """Evaluations count only at the frames where every scored seed has one."""
    if kind == TRAINING:
        frames = np.linspace(0, group.runs[0].frames, POINTS + 1)[1:]
        returns = [_binned(run, frames) for run in group.runs if len(run.training)]
        return Curve(frames, np.array(returns)) if returns else None
    scores = [run.scores[kind] for run in group.runs if run.frames in run.scores.get(kind, {})]
    if not scores:
        return None
    shared = sorted(set.intersection(*map(set, scores)))
    return Curve(np.array(shared), np.array([[score[at] for at in shared] for score in scores]))


def _binned(run: Run, ends: np.ndarray) -> np.ndarray:
    """The mean of the episodes that ended in each stretch. One with none is interpolated; before the first, NaN."""
    frames, returns, episodes = run.training.T
    bins = np.searchsorted(ends, frames).clip(max=len(ends) - 1)
    counts, sums = (np.bincount(bins, weights, len(ends)) for weights in (episodes, episodes * returns))
    return np.interp(ends, ends[counts > 0], sums[counts > 0] / counts[counts > 0], left=np.nan)


def _figure(kind: str, drawn: Sequence[tuple[Group, Curve]], methods: Sequence[str]) -> Figure:
    lines: dict[str, list[tuple[str, np.ndarray, np.ndarray, np.ndarray | None]]] = {}
    for group, (frames, returns) in drawn:
        lines.setdefault(group.task, []).append((group.method, frames, returns.mean(0), returns.std(0)))
    tasks, curves = list(lines), {(group.method, group.task): curve for group, curve in drawn}
    for title, own in suites([group for group, _ in drawn], []):
        # Action repeats differ, so equal agent steps are unequal frames.
        parts = [curves[group.method, group.task] for group in own]
        shares = parts[0].frames / parts[0].frames[-1]
        means = [np.interp(shares, frames / frames[-1], returns.mean(0), left=np.nan) for frames, returns in parts]
        lines.setdefault(f"mean of {title}", []).append((own[0].method, shares, np.mean(means, 0), None))

    across = min(PANELS_ACROSS, len(lines))
    down = math.ceil(len(lines) / across)
    figure = Figure(figsize=(max(6, 3.8 * across), 2.8 * down + 0.9), layout="constrained")
    for number, (title, panel) in enumerate(lines.items(), 1):
        axes = figure.add_subplot(down, across, number)
        for method, x, mean, deviation in panel:
            (line,) = axes.plot(x, mean, marker="" if kind == TRAINING else ".", **_style(methods.index(method)))
            if deviation is not None:
                axes.fill_between(x, mean - deviation, mean + deviation, color=line.get_color(), alpha=0.15, lw=0)
        _label(axes, title, in_frames=title in tasks)
    shown = list(dict.fromkeys(group.method for group, _ in drawn))
    handles = [Line2D([], [], **_style(methods.index(method))) for method in shown]
    columns = max(1, min(len(shown), int(10 * figure.get_figwidth() / (8 + max(map(len, shown))))))
    for text in figure.legend(handles, shown, loc="outside lower center", ncols=columns, frameon=False).get_texts():
        text.set_parse_math(False)
    figure.suptitle(kind, parse_math=False)
    return figure


def _label(axes: Axes, title: str, in_frames: bool) -> None:
    axes.set_title(title, parse_math=False, fontsize=10)
    axes.set(xlabel="frames" if in_frames else "share of the budget", ylabel="return")
    axes.xaxis.set(
        major_locator=MaxNLocator(5), major_formatter=EngFormatter(sep="") if in_frames else PercentFormatter(1)
    )
    axes.grid(alpha=0.3)


def _style(number: int) -> dict:
    return {"color": matplotlib.colormaps["tab10"](number % 10), "linestyle": ("-", "--", ":", "-.")[number // 10 % 4]}
