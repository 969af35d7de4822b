"""Files that are either whole or absent."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from simrl.errors import UserError


@contextmanager
def write_atomically(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Opens a file that replaces `path` only once it is complete and on disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_tensors(path: Path) -> Any:
    """`torch.load` onto the CPU, running no code from the file."""
    import torch

    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise UserError(f"{path} is missing or damaged ({type(error).__name__}). Restore it from a copy.") from error
