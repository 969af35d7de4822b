"""Trains each explorer in the maze, clean and noisy, and prints its coverage and how its bonus follows counts.

python benchmarks/maze.py [db rnd random ...] [--seeds 0 1 2] [--frames 200k] [--set objectives.db.kl_weight=1]

Runs that have finished in --out are not trained again.
"""

import argparse
import contextlib
import io
import statistics
from pathlib import Path

from simrl.config import load_config
from simrl.experiment.analyze import analyze
from simrl.experiment.fit import fit
from simrl.runs import RunFolder, read_rows

METHODS = ("db", "icm", "rnd", "disagreement", "cb", "random")
# A run that never leaves its warm-up takes uniformly random steps.
RANDOM = {"warmup.steps": "1000M"}


def measure(method: str, noise: str, seed: int, frames: str, settings: list[str], out: Path) -> tuple[float, float]:
    """The final coverage, and the rank correlation between the bonus and 1/√N."""
    folder = RunFolder(out / "-".join([method, noise, frames, *settings, f"seed{seed}"]))
    run = {"task": "maze", "noise": noise, "seed": seed, "frames": frames, "run_dir": folder.path}
    run |= {"eval.episodes": 1, "eval.clips": False, **dict(setting.split("=") for setting in settings)}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        fit(load_config(["ppo", "cpu"], run | RANDOM) if method == "random" else load_config([method, "cpu"], run))
        correlations = [] if method == "random" else analyze([folder.path], folder.path / "analysis").values()
    return float(read_rows(folder.metrics)[-1]["coverage"]), next(iter(correlations), float("nan"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--noises", nargs="+", default=["none", "pixel"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--frames", default="200k")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--out", type=Path, default=Path("runs/maze"))
    options = parser.parse_args()
    for method in options.methods:
        for noise in options.noises:
            runs = [measure(method, noise, seed, options.frames, options.set, options.out) for seed in options.seeds]
            columns = [
                f"{name} {statistics.fmean(values):.2f} ({' '.join(f'{value:.2f}' for value in values)})"
                for name, values in zip(("coverage", "correlation"), zip(*runs, strict=True), strict=True)
            ]
            print(method, noise, *options.set, *columns, flush=True)


if __name__ == "__main__":
    main()
