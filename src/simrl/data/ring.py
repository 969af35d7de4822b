"""A ring of rows, addressed by the order in which they were written."""

import os
from pathlib import Path
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from simrl.files import load_tensors, naming_the_file, write_atomically

ROWS_PER_FILE = 4096


class Ring:
    """Keeps the latest `capacity` rows in a TensorDict. Row i, counted from the first ever written, is at i % capacity.

    Args:
        example: one row, which gives the fields' shapes and dtypes.
        capacity: the number of rows kept.
        folder: where to memory-map the rows; they stay in memory if not given.
        device: where they stay, without a folder.
    """

    def __init__(
        self, example: dict[str, Tensor], capacity: int, folder: Path | None = None, device: torch.device | None = None
    ) -> None:
        self.capacity, self.written = capacity, 0
        layout = TensorDict(dict(example), batch_size=[], device=device).expand(capacity)
        self.storage = layout.memmap_like(str(folder), existsok=True) if folder else layout.new_empty(layout.shape)
        # Plain tensors index several times as fast as the TensorDict.
        self.fields: dict[str, Tensor] = {key: self.storage[key].as_subclass(Tensor) for key in example}
        self._reserved = 0 if folder and hasattr(os, "posix_fallocate") else capacity
        self._files: list[tuple[int, int]] = []

    @property
    def oldest(self) -> int:
        return max(0, self.written - self.capacity)

    def append(self, **rows: Tensor) -> Tensor:
        """Writes (N, ...) rows of every field and gives their (N,) numbers."""
        count = len(next(iter(rows.values())))
        numbers = torch.arange(self.written, self.written + count)
        self._reserve(min(self.written + count, self.capacity))
        for key, values in rows.items():
            self.fields[key].index_copy_(0, self._rows(key, numbers), values.to(self.fields[key]))
        self.written += count
        return numbers

    def read(self, key: str, numbers: Tensor) -> Tensor:
        """One field of the rows with these numbers: (*numbers.shape, ...)."""
        return self.fields[key].index_select(0, self._rows(key, numbers)).unflatten(0, numbers.shape)

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes the rows added since the last save to new files, and gives the state that `load` takes."""
        folder.mkdir(parents=True, exist_ok=True)
        files = [(start, end) for start, end in self._files if end > self.oldest]
        for start in range(files[-1][1] if files else self.oldest, self.written, ROWS_PER_FILE):
            numbers = torch.arange(start, min(start + ROWS_PER_FILE, self.written))
            files.append((start, start + len(numbers)))
            with write_atomically(_file(folder, *files[-1])) as file:
                torch.save({key: self.read(key, numbers).cpu() for key in self.fields}, file)
        self._files = files
        return {"files": files}

    def prune(self, folder: Path) -> None:
        """Deletes the files that the last `save` does not need. Call it once that state is safely stored."""
        for file in {*folder.glob("*.pt"), *folder.glob(".*.partial")} - {_file(folder, *span) for span in self._files}:
            file.unlink()

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        self._files = list(state["files"])
        for start, end in self._files:
            self.written = start
            self.append(**load_tensors(_file(folder, start, end), mmap=True))

    def _rows(self, key: str, numbers: Tensor) -> Tensor:
        return (numbers.flatten() % self.capacity).to(self.fields[key].device, non_blocking=True)

    def _reserve(self, rows: int) -> None:
        """Takes the mapped rows' disk blocks before they are written. On a full disk, the write would be a SIGBUS."""
        if rows > self._reserved:
            start, self._reserved = self._reserved, min(rows + ROWS_PER_FILE, self.capacity)
            for key, field in self.fields.items():
                path, row = Path(self.storage[key].filename), field[0].nbytes
                with naming_the_file(path), path.open("r+b") as file:
                    os.posix_fallocate(file.fileno(), start * row, (self._reserved - start) * row)


def _file(folder: Path, start: int, end: int) -> Path:
    return folder / f"{start}-{end}.pt"
