"""Densities and divergences of diagonal Gaussians."""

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


def kl_to_standard_normal(mean: Tensor, std: Tensor) -> Tensor:
    """KL(N(μ, σ²) ‖ N(0, I)) = ½ Σ (μ² + σ² − 1 − 2 log σ), for (..., D) μ and σ. Gives (...)."""
    return (mean.square() + std.square() - 1 - 2 * std.log()).sum(-1) / 2


def gaussian_log_likelihood(value: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    """Σ log N(x; μ, σ²) = −Σ [(x − μ)² / 2σ² + log σ + ½ log 2π], for (..., D) x and μ, and σ that broadcasts."""
    return -(((value - mean) / std).square() / 2 + (std.log() + math.log(2 * math.pi) / 2)).sum(-1)
