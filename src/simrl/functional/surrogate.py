"""PPO's policy loss (Schulman et al., 2017)."""

import torch
from torch import Tensor


def clipped_surrogate(log_prob: Tensor, old_log_prob: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """L = −mean min(ρ A, clip(ρ, 1 − ε, 1 + ε) A) with ρ = π(a | o) / π_old(a | o), for (B,) inputs."""
    ratio = (log_prob - old_log_prob).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()
