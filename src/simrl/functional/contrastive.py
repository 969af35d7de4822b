"""Losses that compare two sets of embeddings row by row."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss, normalize

from simrl.functional.precision import full_precision
from simrl.functional.ranks import joined, own_rows


def bilinear_info_nce(anchors: Tensor, keys: Tensor, weight: Tensor) -> Tensor:
    """L = −meanᵢ log [exp(aᵢᵀ W kᵢ) / Σⱼ exp(aᵢᵀ W kⱼ)], for (B, D) anchors and keys and a (D, D) weight."""
    with full_precision(anchors, joined(keys), weight) as (a, k, w):
        return cross_entropy(a @ w @ k.T, own_rows(torch.arange(len(k), device=a.device)))


def normalized_mse(predictions: Tensor, targets: Tensor) -> Tensor:
    """L = mean (p / ‖p‖ − t / ‖t‖)², over all entries of the (B, D) inputs."""
    with full_precision(predictions, targets) as (p, t):
        return mse_loss(normalize(p, dim=-1), normalize(t, dim=-1))


def squared_error(predictions: Tensor, targets: Tensor) -> Tensor:
    """mean (p − t)² over the last axis of (..., D) inputs that broadcast. Gives (...)."""
    with full_precision(predictions, targets) as (p, t):
        return (p - t).square().mean(-1)
