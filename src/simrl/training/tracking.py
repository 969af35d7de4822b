"""Weights & Biases, used only when `wandb.project` is set."""

import importlib.util
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simrl.config import Config
from simrl.errors import UserError


class Tracker:
    """Sends the config, metrics and clips to one W&B run, on the frame axis. Without a project it does nothing."""

    def __init__(self, config: Config) -> None:
        if config.wandb.project and not importlib.util.find_spec("wandb"):
            raise UserError("wandb.project is set, but W&B is not installed. Run: pip install wandb")
        self.config = config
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
            id_file.write_text(uuid.uuid4().hex)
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

    def log(self, row: Mapping[str, Any]) -> None:
        """Logs numbers, and clips given as paths."""
        if self._run is not None:
            import wandb

            clips = {key: wandb.Video(str(path), format="gif") for key, path in row.items() if isinstance(path, Path)}
            self._run.log({**row, **clips})
