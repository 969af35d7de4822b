"""A run's learning curve."""

import statistics
from collections import defaultdict

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from simrl.runs import RunFolder, read_rows


def save_curve(folder: RunFolder, title: str) -> None:
    """Plots the training episodes' returns, and each evaluated mode's mean, against frames."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    episodes = [row for row in read_rows(folder.metrics) if row["episode_return"]]
    frames, returns = ([float(row[column]) for row in episodes] for column in ("frames", "episode_return"))
    axes.plot(frames, returns, ".-", color="0.6", linewidth=1, markersize=3, label="training episodes")
    modes: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in read_rows(folder.evaluations):
        modes[row["mode"]][int(row["frames"])].append(float(row["return"]))
    for mode, scores in modes.items():
        axes.plot(sorted(scores), [statistics.fmean(scores[at]) for at in sorted(scores)], "o-", label=f"eval: {mode}")
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="frames", ylabel="return")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(folder.curve, dpi=120)
