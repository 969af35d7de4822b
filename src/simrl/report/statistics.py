"""Aggregates of the scores of a few seeds."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

RESAMPLES = 10_000


def interquartile_mean(*tasks: Sequence[float] | np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the middle half of all scores, given as one (..., seeds) array per task."""
    return stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis=axis)


def stratified_interval(*tasks: Sequence[float] | np.ndarray, resamples: int = RESAMPLES) -> tuple[float, float] | None:
    """The 95% percentile interval of `interquartile_mean`, resampling seeds within each task (Agarwal et al., 2021).

    None if a task has one seed, which says nothing about the spread.
    """
    if min(map(len, tasks)) < 2:
        return None
    bootstrap = stats.bootstrap(
        tasks, interquartile_mean, n_resamples=resamples, method="percentile", rng=np.random.default_rng(0)
    )
    return float(bootstrap.confidence_interval.low), float(bootstrap.confidence_interval.high)
