"""Times overlays from a folder shaped like Places365: 365 subfolders of 256×256 JPEGs, here links to a few.

python benchmarks/overlays.py [--files 1800000]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import torch

from simrl.augment import DeadLeaves, ImageFolder, ImageSource, RandomOverlay


def fill(folder: Path, files: int) -> None:
    for category in range(365):
        (subfolder := folder / f"category{category}").mkdir()
        DeadLeaves().image(np.random.default_rng(category), 256, 256).save(first := subfolder / "00000000.jpg")
        for number in range(1, files // 365):
            os.link(first, f"{subfolder}/{number:08}.jpg")


def measure(name: str, source: ImageSource) -> None:
    overlay, pixels = RandomOverlay(source), torch.zeros(128, 9, 84, 84, dtype=torch.uint8)
    memory, seconds = psutil.Process().memory_info().rss, []
    for _ in range(600):
        start = time.perf_counter()
        overlay(pixels)
        seconds.append(time.perf_counter() - start)
    grown = (psutil.Process().memory_info().rss - memory) / 1e6
    later = f"then {1e3 * np.median(seconds[1:]):.0f} ms a batch, at worst {1e3 * max(seconds[1:]):.0f} ms"
    print(f"{name}: first batch {seconds[0]:.1f} s, {later}; memory grew by {grown:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1_800_000)
    count = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), count)
        measure(f"{count:,} files", ImageFolder(Path(scratch)))
    measure("dead leaves", DeadLeaves())
