"""Times presets at the paper's size beside `plain.py`, in alternating rounds, on walker-walk.

python benchmarks/training.py sim sac [--rounds 3] [--steps 12] [--precision 32] [--device cuda]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PLAIN = str(Path(__file__).with_name("plain.py"))


def seconds_per_step(*command: str) -> float:
    environment = {"MUJOCO_GL": "egl"} | dict(os.environ)
    output = subprocess.run([sys.executable, *command], env=environment, check=True, capture_output=True, text=True)
    return json.loads(output.stdout.splitlines()[-1])["seconds_per_step"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", default="12")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    shared = ("--steps", options.steps, "--device", options.device)
    baselines = {preset: "sim" if preset == "sim" else "sac" for preset in options.presets}
    plain, ours = defaultdict(list), defaultdict(list)
    for _ in range(options.rounds):
        for method in dict.fromkeys(baselines.values()):
            plain[method].append(seconds_per_step(PLAIN, method, *shared))
        for preset in options.presets:
            bench = ("-m", "simrl", "bench", "--config", preset, "--task", "walker-walk")
            ours[preset].append(seconds_per_step(*bench, "--precision", options.precision, *shared))
    for preset, method in baselines.items():
        ratio = statistics.median(plain[method]) / statistics.median(ours[preset])
        print(f"{preset}: {ours[preset]} s; plain.py {method}: {plain[method]} s; {ratio:.2f} times as fast")


if __name__ == "__main__":
    main()
