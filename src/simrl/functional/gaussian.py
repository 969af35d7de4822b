"""Densities of Gaussian policies."""

import math

from torch import Tensor
from torch.nn.functional import softplus


def squashed_gaussian(mean: Tensor, log_std: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """a = tanh(u) with u = μ + σε, and log π(a) = Σ [log N(u; μ, σ) − log(1 − a²)].

    Args:
        mean: (..., A) μ.
        log_std: (..., A) log σ.
        noise: (..., A) standard normal draws ε.

    Returns:
        The (..., A) action and its (...) log density.
    """
    unsquashed = mean + noise * log_std.exp()
    log_density = -0.5 * noise.square() - log_std - 0.5 * math.log(2 * math.pi)
    # log(1 − tanh² u), in a form that stays finite where tanh rounds to ±1.
    log_slope = 2 * (math.log(2) - unsquashed - softplus(-2 * unsquashed))
    return unsquashed.tanh(), (log_density - log_slope).sum(-1)
