"""Bootstrapped returns."""

import torch
from torch import Tensor


def n_step_target(rewards: Tensor, steps: Tensor, terminated: Tensor, next_value: Tensor, discount: float) -> Tensor:
    """y = Σₖ₌₀ⁿ⁻¹ γᵏ rₖ + γⁿ (1 − terminated) V. A truncated episode is not terminated, so it bootstraps.

    Args:
        rewards: (B, N) rewards in order of time. Those past a sample's n are ignored.
        steps: (B,) each sample's n, from 1 to N.
        terminated: (B,) whether the state after n steps is terminal.
        next_value: (B,) V of that state.
        discount: γ.

    Returns:
        (B,) targets.
    """
    delay = torch.arange(rewards.shape[-1], device=rewards.device, dtype=rewards.dtype)
    weights = discount**delay * (delay < steps[:, None])
    return (weights * rewards).sum(-1) + discount ** steps.to(rewards.dtype) * ~terminated * next_value
