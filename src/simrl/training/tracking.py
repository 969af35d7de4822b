"""Weights & Biases, used only when `wandb.project` is set."""

import importlib.util
import json
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simrl.config import Config
from simrl.errors import UserError
from simrl.files import write_atomically


class Tracker:
    """Sends the config, metrics and clips to one W&B run, on the frame axis. Without a project it does nothing.

    Args:
        once: skip values for frames that they were sent for before, which a run repeats after a crash.
    """

    def __init__(self, config: Config, once: bool = True) -> None:
        if config.wandb.project and not importlib.util.find_spec("wandb"):
            raise UserError("wandb.project is set, but W&B is not installed. Run: pip install wandb")
        self.config, self.once = config, once
        self._run: Any = None

    @contextmanager
    def open(self, folder: Path) -> Iterator["Tracker"]:
        """Starts the folder's W&B run, or continues it."""
        if not (settings := self.config.wandb).project:
            yield self
            return
        import wandb

        id_file = folder / "wandb_id"
        if not id_file.exists():
            with write_atomically(id_file, "w") as file:
                # A sweep's agent has already named the trial.
                file.write((os.environ.get("WANDB_SWEEP_ID") and os.environ.get("WANDB_RUN_ID")) or uuid.uuid4().hex)
        self._sent_file = folder / "wandb_sent.json"
        self._sent = json.loads(self._sent_file.read_text()) if self._sent_file.exists() else {}
        try:
            self._run = wandb.init(
                project=settings.project,
                entity=settings.entity,
                name=folder.name,
                id=id_file.read_text(),
                resume=None if settings.offline else "allow",
                mode="offline" if settings.offline else None,
                dir=folder,
                config=self.config.to_tree(),
            )
        except wandb.Error as error:
            raise UserError(f"W&B did not start: {error}\nRun `wandb login`, or pass --wandb.offline=true.") from error
        self._run.define_metric("*", step_metric="frames")
        try:
            yield self
        finally:
            self._run.finish(exit_code=int(sys.exception() is not None))

    def log(self, kind: str, row: Mapping[str, Any]) -> None:
        """Logs the numbers, and the clips given as paths, of one of a `kind` of rows that ascend in `frames`."""
        if self._run is None or (self.once and row["frames"] <= self._sent.get(kind, -1)):
            return
        import wandb

        if self.once:
            with write_atomically(self._sent_file, "w") as file:
                self._sent[kind] = row["frames"]
                json.dump(self._sent, file)
        clips = {key: wandb.Video(str(path), format="gif") for key, path in row.items() if isinstance(path, Path)}
        self._run.log({**row, **clips})
