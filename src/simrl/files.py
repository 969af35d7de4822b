"""Files that are either whole or absent."""

import os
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
        with naming_the_file(path), partial.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        flush_to_disk(path.parent)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Says which file a failed write was for, which the system's own error on a full disk does not."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        # `torch.save` fails again, with a RuntimeError, as it tries to close its archive.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        advice = "What was saved before is whole. Make room, or move the folder, and run the same command."
        raise UserError(f"Could not write {path}: {cause.strerror}. {advice}") from error


def flush_to_disk(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def load_tensors(path: Path, mmap: bool = False) -> Any:
    """`torch.load` onto the CPU, running no code from the file."""
    import torch

    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=mmap)
    except Exception as error:
        # Damage shows as whatever the unpickler trips over.
        raise UserError(f"{path} is missing or damaged ({type(error).__name__}). Restore it from a copy.") from error
