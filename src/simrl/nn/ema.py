"""Target networks that follow an online network."""

import copy
from typing import TypeVar

import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def frozen_copy(network: Network) -> Network:
    """A copy that takes no gradients."""
    return copy.deepcopy(network).requires_grad_(False)


@torch.no_grad()
def move_towards(target: nn.Module, online: nn.Module, rate: float) -> None:
    """θ̄ ← θ̄ + rate · (θ − θ̄). Buffers are copied."""
    for following, leading in zip(target.parameters(), online.parameters(), strict=True):
        following.lerp_(leading, rate)
    for stale, fresh in zip(target.buffers(), online.buffers(), strict=True):
        stale.copy_(fresh)
