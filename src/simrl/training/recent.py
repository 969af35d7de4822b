"""Keeps a learner's losses and bonuses until they are logged."""

from collections import defaultdict

import torch
from torch import Tensor


class RecentValues:
    """Named scalars, which stay on their device until they are asked for."""

    def __init__(self) -> None:
        self._unread: list[tuple[str, Tensor]] = []
        self._read: dict[str, list[float]] = defaultdict(list)

    def add(self, name: str, value: Tensor) -> None:
        self._unread.append((name, value.detach().to(torch.float32, copy=True)))

    def first_not_finite(self) -> str | None:
        """The name of the earliest such value since the last call. The later ones follow from it."""
        if not self._unread:
            return None
        names, values = zip(*self._unread, strict=True)
        self._unread, stacked = [], torch.stack(values).cpu()
        for name, value in zip(names, stacked.tolist(), strict=True):
            self._read[name].append(value)
        return next((name for name, finite in zip(names, stacked.isfinite(), strict=True) if not finite), None)

    def take_means(self) -> dict[str, float]:
        """The mean of each name's checked values since the last call."""
        means = {name: sum(values) / len(values) for name, values in self._read.items()}
        self._read.clear()
        return means

    def state_dict(self) -> dict[str, list[float]]:
        return dict(self._read)

    def load_state_dict(self, state: dict[str, list[float]]) -> None:
        self._read = defaultdict(list, state)
