"""Records a run's progress: in `metrics.csv`, on a progress bar and, if asked, in W&B."""

import sys
import time
from dataclasses import asdict
from typing import Any

import lightning
from tqdm import tqdm

from simrl.runs import RunFolder, append_row, read_rows, write_rows
from simrl.training.learner import Learner, Turn
from simrl.training.tracking import Tracker


class Metrics(lightning.Callback):
    """Writes a row at the end of each episode and of the run. Losses are means since the row before."""

    def __init__(self, folder: RunFolder, learner: Learner, tracker: Tracker | None = None) -> None:
        self.folder, self.learner, self.tracker = folder, learner, tracker
        self.columns = ["frames", "agent_steps", "updates", "seconds", "episode_return", *learner.metric_names]
        self.last_return: float | None = None
        self._rows, self._return, self._seconds = 0, 0.0, 0.0
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return self._seconds + time.perf_counter() - self._started

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self._rows, "return": self._return, "seconds": self.seconds}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._rows, self._return, self._seconds = state_dict["rows"], state_dict["return"], state_dict["seconds"]

    def on_train_start(self, *_: Any) -> None:
        # Rows written after the checkpoint are about to be written again.
        write_rows(self.folder.metrics, self.columns, read_rows(self.folder.metrics)[: self._rows])
        self._started = time.perf_counter()

    def on_train_batch_end(self, trainer: lightning.Trainer, _: Any, outputs: Any, turn: Turn, index: int) -> None:
        if turn.collected is not None:
            self._return += float(turn.collected["next", "reward"])
            if turn.collected["next", "done"].any():
                self.last_return, self._return = self._return, 0.0
                self._write(episode_return=self.last_return)
                return
        if trainer.is_last_batch:
            self._write()

    def _write(self, **more: float) -> None:
        row = asdict(self.learner.progress) | {"seconds": round(self.seconds, 2)} | more | self.learner.recent_metrics()
        append_row(self.folder.metrics, self.columns, row)
        self._rows += 1
        if self.tracker:
            self.tracker.log(row)


class ProgressBar(lightning.Callback):
    """Shows frames, the last return, the speed and the time left. In a log file it prints once a minute."""

    def __init__(self, learner: Learner, metrics: Metrics, frames: int) -> None:
        self.learner, self.metrics, self.frames = learner, metrics, frames

    def on_train_start(self, trainer: lightning.Trainer, _: Any) -> None:
        # The bar counts turns, not frames, so that it also moves during the warm-up's burst of updates.
        self._bar = tqdm(
            total=trainer.num_training_batches,
            bar_format="{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far, {remaining} left",
            desc=f"{self.learner.progress.frames:,}/{self.frames:,} frames",
            mininterval=0.5 if sys.stderr.isatty() else 60,
            maxinterval=120,
            miniters=1,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        progress, rate, score = self.learner.progress, self._bar.format_dict["rate"], self.metrics.last_return
        parts = [f"{progress.frames:,}/{self.frames:,} frames"]
        if score is not None:
            parts.append(f"return {score:.0f}")
        if rate:
            parts.append(f"{rate * self.learner.action_repeat:.0f} frames/s")
        self._bar.set_description_str(", ".join(parts), refresh=False)
        self._bar.update()

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()
