"""The three analyses of the Dynamic Bottleneck slides, as plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

PEAKS = 5


def save_embeddings(embeddings: Mapping[str, np.ndarray], path: Path) -> None:
    """A panel for each (T, D) trajectory, in its first two principal components and coloured by time."""
    figure = Figure(figsize=(4 * len(embeddings) + 0.8, 4), layout="constrained")
    panels = figure.subplots(1, len(embeddings), squeeze=False)[0]
    for axes, (title, embedding) in zip(panels, embeddings.items(), strict=True):
        centred = embedding - embedding.mean(0)
        directions = np.linalg.svd(centred, full_matrices=False).Vh
        x, y = (centred @ directions[[0, min(1, len(directions) - 1)]].T).T
        axes.plot(x, y, color="0.8", linewidth=0.5, zorder=1)
        points = axes.scatter(x, y, c=np.arange(len(x)), s=9, zorder=2)
        axes.set_title(title, parse_math=False)
        axes.set(xticks=[], yticks=[])
    figure.colorbar(points, label="step")
    figure.savefig(path, dpi=100)


def save_bonus_along_episode(title: str, bonus: np.ndarray, frames: Sequence[np.ndarray], path: Path) -> None:
    """The (T,) bonus, and above it the (H, W, 3) frames at its highest peaks."""
    steps = peaks(bonus, PEAKS)
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    grid = figure.add_gridspec(2, len(steps))
    axes = figure.add_subplot(grid[1, :])
    axes.plot(bonus, linewidth=1)
    axes.plot(steps, bonus[steps], "o", color="tab:red")
    axes.set(xlabel="step", ylabel="bonus, before normalising")
    for column, step in enumerate(steps):
        picture = figure.add_subplot(grid[0, column], title=f"step {step}", xticks=[], yticks=[])
        picture.imshow(frames[step], interpolation="nearest")
    figure.suptitle(title, parse_math=False)
    figure.savefig(path, dpi=100)


def save_bonus_against_visits(runs: Mapping[str, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    """A panel for each pair of (N,) visit counts and bonuses, with c / √N through their median."""
    figure = Figure(figsize=(4.4 * len(runs), 3.8), layout="constrained")
    panels = figure.subplots(1, len(runs), squeeze=False)[0]
    for axes, (title, (visits, bonus)) in zip(panels, runs.items(), strict=True):
        axes.scatter(visits, bonus, s=5, alpha=0.4)
        axes.set(xscale="log", yscale="log", xlabel="visits N(s, a)", ylabel="bonus, before normalising")
        axes.set_ylim(axes.get_ylim())
        span = np.array([visits.min(), visits.max()])
        axes.plot(span, np.median(bonus * np.sqrt(visits)) / np.sqrt(span), color="tab:red", label="∝ 1/√N")
        axes.set_title(f"{title}\nrank correlation {rank_correlation(bonus, visits**-0.5):.2f}", parse_math=False)
        axes.legend()
    figure.savefig(path, dpi=100)


def peaks(values: np.ndarray, count: int) -> list[int]:
    """In order of time, the steps of up to `count` highest values that lie a twentieth of the length apart."""
    chosen: list[int] = []
    for step in np.argsort(-values, kind="stable").tolist():
        if len(chosen) < count and all(abs(step - other) > len(values) / 20 for other in chosen):
            chosen.append(step)
    return sorted(chosen)


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's ρ of two (N,) arrays. Equal values share their mean rank."""
    return float(spearmanr(first, second).statistic)
