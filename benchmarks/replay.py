"""Fills a replay of 100×100 frames one step at a time, then times sampling, a periodic save and a resume.

python benchmarks/replay.py [--sizes 50000 500000] [--folder DIR]    # 500k takes 16 GB of memory and of disk
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tensordict import TensorDict

from simrl.data import FrameReplay
from simrl.training.hardware import tune_process

SHAPE, EPISODE = (9, 100, 100), 250
# Ten minutes of steps at 25 a second, which is a GPU's pace rather than a CPU's.
BETWEEN_SAVES = 15_000


def fill(replay: FrameReplay, steps: int) -> None:
    frames = torch.randint(256, (EPISODE + 3, 3, *SHAPE[1:]), dtype=torch.uint8)
    stacks = torch.stack([frames[step : step + 3].flatten(0, 1) for step in range(EPISODE + 1)])
    done = (torch.arange(EPISODE) == EPISODE - 1)[:, None]
    after = {"pixels": stacks[1:], "reward": torch.rand(EPISODE, 1), "done": done, "terminated": done & False}
    episode = TensorDict({"pixels": stacks[:-1], "action": torch.rand(EPISODE, 6), "next": after}, [EPISODE])
    for _ in range(steps // EPISODE):
        replay.extend(episode)


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def median_ms(action: Callable[[], Any]) -> float:
    return 1e3 * statistics.median(timed(action)[0] for _ in range(200))


def measure(size: int, folder: Path) -> None:
    replay = FrameReplay(size, SHAPE, 6)
    filling, _ = timed(fill, replay, size)
    replay.save(folder)
    fill(replay, BETWEEN_SAVES)
    saving, state = timed(replay.save, folder)
    replay.prune(folder)
    sampling = median_ms(lambda replay=replay: replay.sample(128))
    del replay
    for path in folder.rglob("*.pt"):
        # As after a pre-emption, the files are not in memory.
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    resuming, _ = timed(FrameReplay(size, SHAPE, 6).load, folder, state)
    print(
        f"{size:,} transitions: {1e3 * filling / size:.2f} ms to store one, {sampling:.2f} ms to sample 128, "
        f"{saving:.1f} s to save {BETWEEN_SAVES:,} more, {resuming:.1f} s to resume",
        flush=True,
    )


def plain_sampling() -> float:
    """As `plain.py` samples, from whole stacks. A million of those would not fit in memory."""
    rows = [np.random.randint(256, size=(2, *SHAPE), dtype=np.uint8) for _ in range(5000)]
    return median_ms(lambda: [np.stack([rows[i][k] for i in np.random.randint(5000, size=128)]) for k in (0, 1)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[50_000, 500_000])
    parser.add_argument("--folder", default=".", help="on the disk to be timed")
    options = parser.parse_args()
    print(f"plain, 5,000 transitions: {plain_sampling():.2f} ms to sample 128")
    tune_process()
    for count in options.sizes:
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
            measure(count, Path(scratch))
