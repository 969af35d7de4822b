"""Batch statistics over the processes of one run, each of which holds an equal part of every batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, distributed

_count = 1


@contextmanager
def across_ranks(enabled: bool = True) -> Iterator[None]:
    """Inside it, simrl's losses and normalisers take their statistics over all ranks of the default process group.

    Every rank must make the same calls. The mean of the ranks' gradients is then that of one process on the joined
    batch. Outside it nothing is communicated, even if a process group exists.
    """
    global _count
    before, _count = _count, distributed.get_world_size() if enabled else 1
    try:
        yield
    finally:
        _count = before


def share(total: int) -> int:
    """This rank's part of `total` samples."""
    return -(-total // _count)


def joined(rows: Tensor) -> Tensor:
    """Every rank's (B, ...) rows as (ranks · B, ...), with gradients."""
    return rows if _count == 1 else _Join.apply(rows)


def own_rows(rows: Tensor) -> Tensor:
    """This rank's (B, ...) of (ranks · B, ...) joined rows."""
    return rows if _count == 1 else rows.chunk(_count)[distributed.get_rank()]


def average_in_place(tensors: list[Tensor]) -> None:
    """Replaces each tensor with its mean over the ranks, in one exchange."""
    if _count > 1:
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        distributed.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.div_(_count).split([each.numel() for each in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))


class _Join(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        parts = [rows.new_empty(rows.shape) for _ in range(_count)]
        distributed.all_gather(parts, rows.contiguous())
        return torch.cat(parts)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        total = gradient.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total.chunk(distributed.get_world_size())[distributed.get_rank()]
