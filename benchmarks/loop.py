"""Times what surrounds the learning: start-up, and the share of a `cpu` step in Lightning, the collector and logging.

python benchmarks/loop.py
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from simrl.config import load_config
from simrl.data import FrameReplay
from simrl.envs.episodes import Episodes
from simrl.runs import RunFolder
from simrl.training import experience
from simrl.training.learner import Learner
from simrl.training.loop import Training

WORK = {"update": Learner, "step": Episodes, "reset": Episodes, "extend": FrameReplay, "choose_actions": experience}


def start_up(scratch: Path) -> None:
    simrl, start = [sys.executable, "-m", "simrl"], time.perf_counter()
    subprocess.run([*simrl, "--help"], check=True, capture_output=True)
    print(f"simrl --help: {time.perf_counter() - start:.2f} s")
    for name, overlay in {"the paper's size": [], "cpu": ["--config", "cpu"]}.items():
        command = ["fit", "--config", "sim", *overlay, "--task", "walker-walk", "--run_dir", scratch / name]
        start = time.perf_counter()
        with subprocess.Popen([*simrl, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            # The progress bar first appears just before the first step.
            while (byte := run.stderr.read(1)) != b"%":
                assert byte, "the run failed"
            print(f"sim at {name}: {time.perf_counter() - start:.1f} s to the first step")
            run.kill()


def overhead(scratch: Path) -> None:
    seconds: Counter[str] = Counter()

    def timed(name: str, function: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            seconds[name] += time.perf_counter() - start
            return result

        return call

    for name, owner in WORK.items():
        setattr(owner, name, timed(name, getattr(owner, name)))
    settings = {"task": "cartpole-swingup", "frames": 4000, "warmup.steps": 10}
    with Training(load_config(["sim", "cpu"], settings)) as training:
        training.prepare(RunFolder(scratch))
        timed("all", training.run)([training.checkpoints])
    whole = seconds.pop("all")
    shares = ", ".join(f"{name} {part / whole:.1%}" for name, part in seconds.items())
    print(f"{1e3 * whole / training.agent_steps:.1f} ms a step: {shares}; the rest {1 - seconds.total() / whole:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        overhead(Path(folder))
