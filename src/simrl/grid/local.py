"""Runs a grid's jobs on this machine, several at a time."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from simrl.errors import Interrupted, handle_stop_signals
from simrl.grid.plan import Cell


def run_locally(cells: Sequence[Cell], at_once: int, on_end: Callable[[Cell], None]) -> None:
    """The jobs share the cores equally, and take the GPUs by turns. A stop signal makes them all save and end."""
    waiting, stops = list(cells), []
    running: dict[int, tuple[Cell, subprocess.Popen]] = {}
    at_once = min(at_once, len(cells))

    def stop(number: int, _: Any) -> None:
        stops.append(number)

    handlers = handle_stop_signals(stop)
    try:
        while (waiting or running) and not stops:
            if waiting and len(running) < at_once:
                slot, cell = min(set(range(at_once)) - running.keys()), waiting.pop(0)
                running[slot] = cell, cell.job.start(_environment(slot, at_once))
                continue
            time.sleep(0.1)
            for slot, (cell, process) in list(running.items()):
                if process.poll() is not None:
                    del running[slot]
                    cell.job.note_exit(process.returncode)
                    on_end(cell)
    finally:
        for _, process in running.values():
            process.terminate()
        for _, process in running.values():
            process.wait()
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if stops:
        raise Interrupted(stops[0])


def _environment(slot: int, slots: int) -> dict[str, str]:
    environment = dict(os.environ)
    if slots > 1:
        environment["OMP_NUM_THREADS"] = environment["MKL_NUM_THREADS"] = str(max(1, torch.get_num_threads() // slots))
        if gpus := torch.cuda.device_count():
            visible = environment.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus))))
            environment["CUDA_VISIBLE_DEVICES"] = visible.split(",")[slot % gpus]
    return environment
