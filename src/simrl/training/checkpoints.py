"""Saves and restores everything that a run needs to continue."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import lightning

from simrl.errors import Interrupted, handle_stop_signals
from simrl.files import flush_to_disk
from simrl.runs import RunFolder
from simrl.training.experience import Experience
from simrl.training.learner import Learner
from simrl.training.metrics import Metrics
from simrl.training.randomness import random_state, set_random_state
from simrl.training.ranks import Ranks


class Checkpoints(lightning.Callback):
    """Saves between updates: every `minutes` and `frames`, at the end, and on a stop signal, which ends the run."""

    def __init__(
        self,
        folder: RunFolder,
        learner: Learner,
        experience: Experience,
        metrics: Metrics,
        ranks: Ranks,
        minutes: float,
        frames: int | None = None,
    ) -> None:
        self.folder, self.learner, self.experience, self.metrics = folder, learner, experience, metrics
        self.ranks, self.interval, self.frames = ranks, 60 * minutes, frames
        self._replay = folder.replay if ranks.first else folder.replay / f"rank{ranks.index}"
        self._signal: int | None = None
        self._stop_at_once = False

    def save(self) -> None:
        # First, because it raises if training has diverged.
        state = self.learner.training_state()
        own = self.learner.own_state() | {
            "experience": self.experience.save(self._replay),
            "metrics": self.metrics.state_dict(),
            "random": random_state(self.learner.device),
        }
        _, *others = self.ranks.gather(own)
        if self.ranks.first:
            # The checkpoint counts the rows, so they must outlive a power cut if it does.
            flush_to_disk(self.folder.metrics)
            self.folder.write_checkpoint(own | state | ({"other_ranks": others} if others else {}))
        self.ranks.wait()
        self.experience.prune(self._replay)
        self._start_interval()

    def restore(self, state: dict[str, Any]) -> None:
        if not self.ranks.first:
            own = state["other_ranks"][self.ranks.index - 1]
            state = state | own | {"state_dict": state["state_dict"] | own["state_dict"]}
        self.learner.load_training_state(state)
        self.experience.load(self._replay, state["experience"])
        self.metrics.load_state_dict(state["metrics"])
        set_random_state(state["random"], self.learner.device)

    def on_train_start(self, *_: Any) -> None:
        self._start_interval()
        if threading.current_thread() is threading.main_thread():
            # Lightning puts the earlier handlers back when it is done.
            handle_stop_signals(self._note_signal)

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: Any) -> None:
        if self.ranks.abandoned:
            self._signal = signal.SIGTERM
        # A signal or a clock may reach one rank a turn before another.
        signals, due = zip(*self.ranks.gather((self._signal, self._interval_is_over())), strict=True)
        if any(signals) or any(due) or trainer.is_last_batch:
            self.save()
            if any(signals):
                raise Interrupted(next(filter(None, signals)), self.learner.progress.frames)

    @contextmanager
    def saved(self) -> Iterator[None]:
        """Saves before a long pause in training, so that a signal during it need not wait for its end."""
        self.save()
        self._stop_at_once = True
        try:
            self._stop_if_signalled()
            yield
            self.ranks.wait()
        finally:
            self._stop_at_once = False

    def _start_interval(self) -> None:
        self._saved_at, self._saved_frames = time.monotonic(), self.learner.progress.frames

    def _interval_is_over(self) -> bool:
        if self.frames and self.learner.progress.frames // self.frames > self._saved_frames // self.frames:
            return True
        return time.monotonic() - self._saved_at >= self.interval

    def _note_signal(self, number: int, _: Any) -> None:
        self._signal = number
        if self._stop_at_once:
            self._stop_if_signalled()

    def _stop_if_signalled(self) -> None:
        if self._signal:
            raise Interrupted(self._signal, self.learner.progress.frames)
