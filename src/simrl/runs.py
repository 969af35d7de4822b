"""The files of a run."""

import csv
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from simrl.errors import UserError
from simrl.files import load_tensors, naming_the_file, write_atomically
from simrl.migrations import FORMAT_VERSION, migrated
from simrl.yaml_files import read_yaml

Row = Mapping[str, Any]

# Settings that do not change what is learned, so a continued run may change them.
FREE_SETTINGS = (
    *("name", "frames", "run_dir", "device", "compile", "checkpoint_minutes", "checkpoint_frames", "import_dirs"),
    *("data_dir", "video_dir", "eval", "wandb", "replay.on_disk", "replay.on_device", "replay.keep", "env.workers"),
)


def is_free(key: str) -> bool:
    return any(f"{key}.".startswith(f"{free}.") for free in FREE_SETTINGS)


class RunFolder:
    """Where everything that a run writes lives."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.yaml"
        self.format = self.path / "format_version"
        self.metrics = self.path / "metrics.csv"
        self.evaluations = self.path / "eval.csv"
        self.checkpoint = self.path / "checkpoints" / "last.ckpt"
        self.replay = self.path / "checkpoints" / "replay"
        self.mapped_frames = self.path / "mapped_frames"
        self.curve = self.path / "curve.png"
        self.clips = self.path / "clips"
        self.picture = self.path / "modes.png"
        self.finished = self.path / "finished"
        self.outputs = [path for path in vars(self).values() if path != self.path]

    def check(self) -> None:
        """Refuses a folder that is not a run's, or is a later release's."""
        if not self.config.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no config.yaml. Give the --run_dir of a fit.")
        # Format 1 had no such file.
        self._check_format(self.format, _number_in(self.format))

    def read_config(self) -> dict[str, Any]:
        self.check()
        return read_yaml(self.config)

    def write_config(self, text: str) -> None:
        for path, content in {self.config: text, self.format: f"{FORMAT_VERSION}\n"}.items():
            with write_atomically(path, "w", encoding="utf-8") as file:
                file.write(content)

    def finished_frames(self) -> int:
        """The frame at which the run finished, or 0."""
        return _number_in(self.finished)

    def drop_replay(self) -> None:
        # Renamed first, so that a replay is either whole or gone.
        dropped = self.replay.with_name(".dropped")
        if self.replay.exists():
            self.replay.rename(dropped)
        shutil.rmtree(dropped, ignore_errors=True)

    def write_checkpoint(self, state: Mapping[str, Any]) -> None:
        import torch

        self.checkpoint.parent.mkdir(exist_ok=True)
        with write_atomically(self.checkpoint) as file:
            torch.save({"format_version": FORMAT_VERSION, **state}, file)

    def read_checkpoint(self) -> dict[str, Any]:
        if not self.checkpoint.exists():
            if self.finished_frames():
                raise UserError(f"{self.path} has scores but no checkpoint. Restore that, or train in another folder.")
            raise UserError(f"{self.path} has no checkpoint yet. Let `simrl fit` run until it saves one.")
        state = load_tensors(self.checkpoint)
        if not isinstance(state, dict) or not state.get("format_version"):
            raise UserError(f"{self.checkpoint} is not a checkpoint of simrl. Restore it from a copy.")
        self._check_format(self.checkpoint, state["format_version"])
        return migrated(state)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Creates the folder, and keeps other training processes out of it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / ".fit.lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise UserError(f"Another process is training in {self.path}. Stop it, or change --run_dir.") from error
        with held:
            yield

    @staticmethod
    def _check_format(path: Path, version: int) -> None:
        if version > FORMAT_VERSION:
            raise UserError(f"{path} has format {version}; this simrl reads up to {FORMAT_VERSION}. Upgrade simrl.")


def _number_in(path: Path) -> int:
    text = path.read_text().strip() if path.exists() else ""
    return int(text) if text.isdecimal() else 0


def read_rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with write_atomically(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def append_row(path: Path, columns: Sequence[str], row: Row) -> None:
    with naming_the_file(path), path.open("a", newline="", encoding="utf-8") as file:
        csv.DictWriter(file, columns).writerow(row)
