"""Saves and restores everything that a run needs to continue."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import lightning
import torch

from simrl.errors import STOP_SIGNALS, Interrupted
from simrl.runs import RunFolder
from simrl.training.experience import Experience
from simrl.training.learner import Learner
from simrl.training.metrics import Metrics


class Checkpoints(lightning.Callback):
    """Saves between updates: every `minutes`, at the end, and on a stop signal, which then ends the run."""

    def __init__(
        self, folder: RunFolder, learner: Learner, experience: Experience, metrics: Metrics, minutes: float
    ) -> None:
        self.folder, self.learner, self.experience, self.metrics = folder, learner, experience, metrics
        self.interval = 60 * minutes
        self._signal: int | None = None
        self._stop_at_once = False

    def save(self) -> None:
        # Raises if training has diverged, which keeps the last good checkpoint.
        self.learner.recent_metrics(clear=False)
        device = self.learner.device
        state = {
            "experience": self.experience.save(self.folder.replay),
            "metrics": self.metrics.state_dict(),
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
        }
        self.folder.write_checkpoint(self.learner.training_state() | state)
        self.experience.prune(self.folder.replay)
        self._saved_at = time.monotonic()

    def restore(self, state: dict[str, Any]) -> None:
        self.learner.load_training_state(state)
        self.experience.load(self.folder.replay, state["experience"])
        self.metrics.load_state_dict(state["metrics"])
        torch.set_rng_state(state["random"])
        if self.learner.device.type == "cuda" and state["cuda_random"] is not None:
            torch.cuda.set_rng_state(state["cuda_random"], self.learner.device)

    def on_train_start(self, *_: Any) -> None:
        self._saved_at = time.monotonic()
        if threading.current_thread() is threading.main_thread():
            # Lightning puts the earlier handlers back when it is done.
            for number in STOP_SIGNALS:
                signal.signal(number, self._note_signal)

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: Any) -> None:
        if self._signal or trainer.is_last_batch or time.monotonic() - self._saved_at >= self.interval:
            self.save()
            self._stop_if_signalled()

    @contextmanager
    def saved(self) -> Iterator[None]:
        """Saves before a long pause in training, so that a signal during it need not wait for its end."""
        self.save()
        self._stop_at_once = True
        try:
            self._stop_if_signalled()
            yield
        finally:
            self._stop_at_once = False

    def _note_signal(self, number: int, _: Any) -> None:
        self._signal = number
        if self._stop_at_once:
            self._stop_if_signalled()

    def _stop_if_signalled(self) -> None:
        if self._signal:
            raise Interrupted(self._signal, self.learner.progress.frames)
