"""Runs every speed benchmark, or the named sections. It takes up to an hour on two cores, which must be idle.

python benchmarks/all.py [headline presets cpu sizes updates evaluation atari replay overlays components loop precision]
python benchmarks/all.py headline --device cuda    # also with the options for a GPU
"""

import argparse
import subprocess
import sys
from pathlib import Path

from updates import PRESETS

from simrl.envs.modes import MODES

# The heap grows during the first few updates, which a median of fewer steps would not leave out.
ONCE = "--rounds 1 --steps 10"
UNTUNED = (
    "--agent.batch_size=32 --objectives.barlow.batch_size=32",
    "--agent.batch_size=512 --objectives.barlow.batch_size=512",
    "--env.render_size=76 --view.size=64",
    "--env.render_size=152 --view.size=128",
    "--task=cheetah-run",
)


def sections(device: str) -> dict[str, list[str]]:
    on = f"--device {device}"
    gpu_options = (
        [f"training sim sac {on} --steps 200 --compile --overlap --replay.on_device"] if device == "cuda" else []
    )
    # The official modes need a download, and the folder modes a folder; they run the same code as their stand-ins.
    modes = [mode for mode in MODES if "synth" in mode or mode.startswith(("rotate", "shift"))]
    return {
        "headline": [f"training sim sac {on} --steps 14", *gpu_options],
        "presets": [f"training {' '.join(PRESETS)} {ONCE} {on}"],
        "cpu": [f"training {' '.join(PRESETS)} --rounds 1 --steps 60 {on} --alone --config cpu"],
        "sizes": [f"training sim {ONCE} {on} --alone {settings}" for settings in UNTUNED],
        "updates": [f"updates --set device={device}"],
        "evaluation": [f"evaluation --modes {','.join(modes)} --rounds 2 --episodes 20"],
        "atari": [f"training db {ONCE} {on} --alone --noise={noise}" for noise in ("none", "pixel", "sticky")],
        "replay": ["replay"],
        "overlays": ["overlays"],
        "components": [f"components {on}"],
        "loop": ["loop"],
        "precision": ["precision"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    known = sections(options.device)
    if unknown := set(options.sections) - known.keys():
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(known)}")
    for section in options.sections or known:
        for command in known[section]:
            script, *arguments = command.split()
            print(f"$ python benchmarks/{script}.py", *arguments, flush=True)
            subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments], check=True)
