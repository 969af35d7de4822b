"""A ring of rows, addressed by the order in which they were written."""

from pathlib import Path
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from simrl.files import load_tensors, write_atomically

ROWS_PER_FILE = 4096


class Ring:
    """Keeps the latest `capacity` rows in a TensorDict. Row i, counted from the first ever written, is at i % capacity.

    Args:
        example: one row, which gives the fields' shapes and dtypes.
        capacity: the number of rows kept.
        folder: where to memory-map the rows; they stay in memory if not given.
    """

    def __init__(self, example: dict[str, Tensor], capacity: int, folder: Path | None = None) -> None:
        self.capacity, self.written = capacity, 0
        layout = TensorDict(dict(example), batch_size=[]).expand(capacity)
        self.storage = layout.memmap_like(str(folder), existsok=True) if folder else layout.new_empty(layout.shape)
        # Plain tensors index several times as fast as the TensorDict.
        self.fields: dict[str, Tensor] = {key: self.storage[key].as_subclass(Tensor) for key in example}
        self._files: list[tuple[int, int]] = []

    @property
    def oldest(self) -> int:
        return max(0, self.written - self.capacity)

    def append(self, **rows: Tensor) -> Tensor:
        """Writes (N, ...) rows of every field and gives their (N,) numbers."""
        count = len(next(iter(rows.values())))
        numbers = torch.arange(self.written, self.written + count)
        for key, values in rows.items():
            self.fields[key].index_copy_(0, numbers % self.capacity, values.to(self.fields[key]))
        self.written += count
        return numbers

    def read(self, key: str, numbers: Tensor) -> Tensor:
        """One field of the rows with these numbers: (*numbers.shape, ...)."""
        return self.fields[key].index_select(0, numbers.flatten() % self.capacity).unflatten(0, numbers.shape)

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes the rows added since the last save to new files, and gives the state that `load` takes."""
        folder.mkdir(parents=True, exist_ok=True)
        files = [(start, end) for start, end in self._files if end > self.oldest]
        for start in range(files[-1][1] if files else self.oldest, self.written, ROWS_PER_FILE):
            numbers = torch.arange(start, min(start + ROWS_PER_FILE, self.written))
            files.append((start, start + len(numbers)))
            with write_atomically(_file(folder, *files[-1])) as file:
                torch.save({key: self.read(key, numbers) for key in self.fields}, file)
        self._files = files
        return {"files": files}

    def prune(self, folder: Path) -> None:
        """Deletes the files that the last `save` does not need. Call it once that state is safely stored."""
        for file in set(folder.glob("*.pt")) - {_file(folder, *span) for span in self._files}:
            file.unlink()

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        self._files = list(state["files"])
        for start, end in self._files:
            self.written = start
            self.append(**load_tensors(_file(folder, start, end)))


def _file(folder: Path, start: int, end: int) -> Path:
    return folder / f"{start}-{end}.pt"
