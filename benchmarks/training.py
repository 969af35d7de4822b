"""Times `simrl bench` for each preset beside a plain baseline, in alternating rounds.

python benchmarks/training.py sim sac [--rounds 3] [--steps 12] [--device cuda] [any other setting of simrl bench]

SAC's presets run on walker-walk beside `plain.py`, and PPO's on Breakout under box noise beside `plain_atari.py`.
The baselines stay at the paper's size whatever the other settings are.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
ON_POLICY = ("ppo", "db", "icm", "rnd", "disagreement", "cb")


def last_line(*command: str | Path) -> dict:
    environment = {"MUJOCO_GL": "egl"} | dict(os.environ)
    output = subprocess.run([sys.executable, *command], env=environment, capture_output=True, text=True)
    if output.returncode:
        sys.exit(output.stderr)
    return json.loads(output.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", default="12")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--alone", action="store_true", help="skip the baselines")
    options, settings = parser.parse_known_args()

    shared = ("--steps", options.steps, "--device", options.device)
    baselines = {name: "db" if name in ON_POLICY else "sim" if name == "sim" else "sac" for name in options.presets}
    plain, ours, memory = defaultdict(list), defaultdict(list), {}
    for _ in range(options.rounds):
        for method in () if options.alone else dict.fromkeys(baselines.values()):
            script = [HERE / "plain_atari.py"] if method == "db" else [HERE / "plain.py", method, *shared]
            plain[method].append(last_line(*script)["seconds_per_step"])
        for preset in options.presets:
            task = ("--task", "ALE/Breakout", "--noise", "box") if preset in ON_POLICY else ("--task", "walker-walk")
            result = last_line("-m", "simrl", "bench", "--config", preset, *task, *shared, *settings)
            ours[preset].append(result["seconds_per_step"])
            memory[preset] = result["working_memory_gb"]
    for preset, method in baselines.items():
        line = f"{' '.join([preset, *settings])}: {ours[preset]} s, {memory[preset]} GB"
        if plain[method]:
            ratio = statistics.median(plain[method]) / statistics.median(ours[preset])
            line += f"; plain {method}: {plain[method]} s; {ratio:.2f} times as fast"
        print(line, flush=True)


if __name__ == "__main__":
    main()
