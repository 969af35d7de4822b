"""The Barlow Twins loss (Zbontar et al., 2021), as equations 1 and 2 of the SIM paper write it."""

from torch import Tensor

from simrl.functional.precision import full_precision
from simrl.functional.ranks import joined


def barlow_twins_loss(first: Tensor, second: Tensor, redundancy_weight: float = 3.9e-3) -> Tensor:
    """L = Σᵢ (1 − Cᵢᵢ)² + λ Σᵢ Σⱼ≠ᵢ Cᵢⱼ², where Cᵢⱼ correlates `first[:, i]` with `second[:, j]` over the batch.

    Args:
        first: (B, D) embeddings of one view, B ≥ 2.
        second: (B, D) embeddings of the other view.
        redundancy_weight: λ.

    Returns:
        A scalar, computed in at least float32.
    """
    first, second = joined(first), joined(second)
    if first.ndim != 2 or first.shape != second.shape or len(first) < 2:
        shapes = f"{tuple(first.shape)} and {tuple(second.shape)}"
        raise ValueError(f"Barlow Twins needs two (batch, features) embeddings with a batch of 2 or more, got {shapes}")
    with full_precision(first, second) as embeddings:
        a, b = map(_unit_columns, embeddings)
        diagonal = (a * b).sum(0)
        invariance = (1 - diagonal).square().sum()
        redundancy = _sum_of_squared_correlations(a, b) - diagonal.square().sum()
        return invariance + redundancy_weight * redundancy


def _unit_columns(embeddings: Tensor) -> Tensor:
    centred = embeddings - embeddings.mean(0)
    # The floor keeps a constant column's gradient within float16's range.
    return centred * (centred.square().sum(0) + 1e-6).rsqrt()


def _sum_of_squared_correlations(a: Tensor, b: Tensor) -> Tensor:
    """‖AᵀB‖² = Σ (AAᵀ ∘ BBᵀ), through whichever matrices are smaller: B × B or D × D."""
    batch, width = a.shape
    return ((a @ a.T) * (b @ b.T)).sum() if batch < width else (a.T @ b).square().sum()
