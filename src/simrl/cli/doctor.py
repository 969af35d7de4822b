"""`simrl doctor`."""

import importlib.metadata
import os
import platform
import time
from argparse import Namespace

import numpy as np
import torch

from simrl.envs import dmcgb
from simrl.envs.control import ControlEnv
from simrl.training.hardware import choose_device, has_bf16

PACKAGES = ("simrl", "torch", "torchrl", "lightning", "dm_control", "mujoco")
SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "gdi generic")


def run(options: Namespace) -> None:
    versions = ", ".join(f"{name} {_version(name)}" for name in PACKAGES)
    _line("Packages", f"Python {platform.python_version()}, {versions}")
    device = choose_device()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"
    _line("Learning", f"{name}, " + ("bf16" if has_bf16(device) else "float32 (no bf16 instructions)"))
    folder = dmcgb.data_folder()
    present, total = sum((folder / name).is_file() for name in dmcgb.manifest()), len(dmcgb.manifest())
    _line("DMC-GB", f"{present} of {total} files in {folder}" + ("; run: simrl data dmcgb" if present < total else ""))

    with ControlEnv("walker-walk", size=100) as env:
        env.reset(seed=0)
        renderer = env.scene.renderer()
        moments = [(env.scene.next_frame(), time.perf_counter())[1] for _ in range(30)]
    software = any(word in renderer.lower() for word in SOFTWARE_RENDERERS)
    _line("Renderer", f"{renderer}: {'software' if software else 'GPU'}, through {os.environ.get('MUJOCO_GL', 'glfw')}")
    _line("Rendering", f"{1 / np.median(np.diff(moments)):.0f} frames per second (walker, 100×100)")
    if software and device.type == "cuda":
        _line("Advice", "Install the NVIDIA driver's EGL library (libnvidia-gl) to render on the GPU.")


def _version(package: str) -> str:
    return next((found.version for found in importlib.metadata.distributions(name=package)), "missing")


def _line(label: str, text: str) -> None:
    print(f"{label:<10} {text}", flush=True)
