"""Batches of overlay images that never wait for a whole batch to be decoded."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from simrl.augment.images import ImageSource

FIRST_IMAGES = 256
CAPACITY = 2048
DRAWS_PER_NEW_IMAGE = 32
READ_AHEAD = 32


class ImagePool(nn.Module):
    """Draws from the latest 2,048 images of an endless stream, which background threads make or decode ahead.

    One image joins for every 32 drawn. Image i of the stream depends only on i and on a seed taken from torch's
    generator, so the draws do not depend on timing and the pool's whole state is two numbers.
    """

    def __init__(self, source: ImageSource) -> None:
        super().__init__()
        self.source = source
        self.seed, self.drawn = int(torch.randint(2**62, ())), 0
        self._window: _Window | None = None

    def forward(self, count: int, height: int, width: int, device: torch.device | str = "cpu") -> Tensor:
        """(count, 3, height, width) uint8 images."""
        images = self.fill(height, width, device)
        self.drawn += count
        return images.index_select(0, torch.randint(len(images), (count,), device=device))

    def fill(self, height: int, width: int, device: torch.device | str = "cpu") -> Tensor:
        """Brings the pool up to date and gives all its images. It draws no random numbers."""
        settings = (height, width, torch.device(device))
        if self._window is None or self._window.settings != settings:
            self._window = _Window(self.source, self.seed, settings)
        return self._window.advance(FIRST_IMAGES + self.drawn // DRAWS_PER_NEW_IMAGE)

    def rewind(self) -> None:
        """Goes back to the start of the stream."""
        self.set_extra_state([self.seed, 0])

    def get_extra_state(self) -> list[int]:
        return [self.seed, self.drawn]

    def set_extra_state(self, state: list[int]) -> None:
        self.seed, self.drawn = state
        self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_window": None}


class _Window:
    """A ring that holds images `end - CAPACITY` to `end` of the stream."""

    def __init__(self, source: ImageSource, seed: int, settings: tuple[int, int, torch.device]) -> None:
        self.source, self.seed, self.settings = source, seed, settings
        height, width, device = settings
        self.images = torch.empty(CAPACITY, 3, height, width, dtype=torch.uint8, device=device)
        self.end = 0
        self.threads = ThreadPoolExecutor(4, "simrl-images")
        self.pending: dict[int, Future[np.ndarray]] = {}
        # In this thread, so that a folder is listed once and its errors are raised once.
        self._make(0)

    def advance(self, end: int) -> Tensor:
        start = max(self.end, end - CAPACITY)
        # In bursts, because each waking of a thread holds up PyTorch's own.
        if start not in self.pending or end + READ_AHEAD // 2 not in self.pending:
            self.pending = {
                index: self.pending.get(index) or self.threads.submit(self._make, index)
                for index in range(start, end + READ_AHEAD)
            }
        for index in range(start, end):
            image = torch.from_numpy(self.pending.pop(index).result())
            self.images[index % CAPACITY].copy_(image, non_blocking=True)
        self.end = end
        return self.images[:end]

    def _make(self, index: int) -> np.ndarray:
        image = self.source.image(np.random.default_rng([self.seed, index]), *self.settings[:2])
        return np.asarray(image).transpose(2, 0, 1).copy()
