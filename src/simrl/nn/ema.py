"""Target networks: copies that follow an online network, or that stay as they were drawn."""

import copy

import torch
from torch import nn


def frozen_copy[Network: nn.Module](network: Network) -> Network:
    """A copy that takes no gradients."""
    return copy.deepcopy(network).requires_grad_(False)


def random_copy[Network: nn.Module](network: Network) -> Network:
    """A frozen copy whose matrices and kernels are drawn afresh, orthogonal with ReLU's gain."""
    frozen = frozen_copy(network)
    for weight in frozen.parameters():
        if weight.ndim > 1:
            weight.copy_(nn.init.orthogonal_(weight.contiguous(), nn.init.calculate_gain("relu")))
    return frozen


@torch.no_grad()
def move_towards(target: nn.Module, online: nn.Module, rate: float) -> None:
    """θ̄ ← θ̄ + rate · (θ − θ̄). Buffers are copied."""
    for following, leading in zip(target.parameters(), online.parameters(), strict=True):
        following.lerp_(leading, rate)
    for stale, fresh in zip(target.buffers(), online.buffers(), strict=True):
        stale.copy_(fresh)
