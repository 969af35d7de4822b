"""Records a run's progress: in `metrics.csv`, on a progress bar and, if asked, in W&B."""

import statistics
import sys
import time
from dataclasses import asdict
from typing import Any

import lightning
import numpy as np
from tensordict import TensorDictBase
from tqdm import tqdm

from simrl.agents import OnPolicyAgent
from simrl.envs.episodes import Episodes
from simrl.runs import RunFolder, append_row, read_rows, write_rows
from simrl.training.learner import Learner, Turn
from simrl.training.ranks import Ranks
from simrl.training.tracking import Tracker


class Metrics(lightning.Callback):
    """Writes a row at the end of each episode or rollout, and of the run. Values are means since the row before."""

    def __init__(
        self, folder: RunFolder, learner: Learner, episodes: Episodes, ranks: Ranks, tracker: Tracker | None = None
    ) -> None:
        self.folder, self.learner, self.episodes, self.ranks, self.tracker = folder, learner, episodes, ranks, tracker
        self.columns = ["frames", "agent_steps", "updates", "seconds", "episode_return", "episodes"]
        self.columns += [*([] if episodes.envs.visits is None else ["coverage"]), *learner.metric_names]
        self.last_return: float | None = None
        self._rows, self._returns, self._seconds = 0, np.zeros(len(episodes.envs)), 0.0
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return self._seconds + time.perf_counter() - self._started

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self._rows, "returns": self._returns.tolist(), "seconds": self.seconds}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._rows, self._seconds = state_dict["rows"], state_dict["seconds"]
        self._returns = np.array(state_dict["returns"])

    def rewind(self) -> None:
        """Drops the rows written after the checkpoint, which are about to be written again."""
        if self.ranks.first:
            rows = read_rows(self.folder.metrics)[: self._rows]
            write_rows(self.folder.metrics, self.columns, rows)
            self._rows = len(rows)

    def on_train_start(self, *_: Any) -> None:
        self._started = time.perf_counter()

    def on_train_batch_start(self, *_: Any) -> None:
        # Not at the update's end, where it would keep the host waiting for a GPU.
        self.learner.check_losses()

    def on_train_batch_end(self, trainer: lightning.Trainer, _: Any, outputs: Any, turn: Turn, index: int) -> None:
        ended = [] if turn.collected is None else self._ended_returns(turn.collected["next"])
        if ended or trainer.is_last_batch or isinstance(self.learner.agent, OnPolicyAgent):
            self._write(ended)

    def _ended_returns(self, after: TensorDictBase) -> list[float]:
        ended = []
        for reward, done in zip(after["reward"][..., 0].numpy().T, after["done"][..., 0].numpy().T, strict=True):
            self._returns += reward
            ended += self._returns[done].tolist()
            self._returns[done] = 0
        return [each for of_rank in self.ranks.gather(ended) for each in of_rank]

    def _write(self, returns: list[float]) -> None:
        row = asdict(self.learner.progress) | {"seconds": round(self.seconds, 2), "episodes": len(returns)}
        if returns:
            row["episode_return"] = self.last_return = statistics.fmean(returns)
        if (visits := self.episodes.envs.visits) is not None:
            # The share of the states that an action was ever taken in.
            row["coverage"] = float(np.any(self.ranks.gather(visits), (0, 2)).mean())
        recent = self.ranks.gather(self.learner.recent_metrics())
        row |= {name: statistics.fmean(of_rank[name] for of_rank in recent) for name in recent[0]}
        if self.ranks.first:
            append_row(self.folder.metrics, self.columns, row)
            self._rows += 1
            if self.tracker:
                self.tracker.log("training", row)


class ProgressBar(lightning.Callback):
    """Shows frames, the last return, the speed and the time left. In a log file it prints once a minute."""

    def __init__(self, learner: Learner, metrics: Metrics, frames: int, frames_per_turn: int, turns_taken: int) -> None:
        self.learner, self.metrics, self.frames, self.frames_per_turn = learner, metrics, frames, frames_per_turn
        self.turns_taken = turns_taken

    def on_train_start(self, trainer: lightning.Trainer, _: Any) -> None:
        # The bar counts turns, not frames, so that it also moves during the warm-up's burst of updates.
        self._bar = tqdm(
            initial=self.turns_taken,
            total=self.turns_taken + trainer.num_training_batches,
            bar_format="{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far, {remaining} left",
            desc=f"{self.learner.progress.frames:,}/{self.frames:,} frames",
            mininterval=0.5 if sys.stderr.isatty() else 60,
            maxinterval=120,
            miniters=1,
            disable=not self.metrics.ranks.first,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        progress, rate, score = self.learner.progress, self._bar.format_dict["rate"], self.metrics.last_return
        parts = [f"{progress.frames:,}/{self.frames:,} frames"]
        if score is not None:
            parts.append(f"return {score:.{0 if abs(score) >= 100 else 1}f}")
        if rate:
            parts.append(f"{rate * self.frames_per_turn:.0f} frames/s")
        self._bar.set_description_str(", ".join(parts), refresh=False)
        self._bar.update()

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()
