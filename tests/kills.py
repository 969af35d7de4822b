"""Kills a run at random moments, continues it each time, and compares the end with an unbroken run's.

python tests/kills.py KILLS [arguments of simrl fit]    # in an empty folder
"""

import multiprocessing
import os
import random
import sys
import time

import torch

import simrl.experiment.fit  # noqa: F401  Imported once, before the forks.
from simrl.cli import main
from simrl.runs import RunFolder, read_rows

DEFAULT = "--config sim-db --config debug --task cartpole-swingup --replay.capacity=60 --checkpoint_frames=24"


def start(*arguments):
    def quietly():
        sys.stdout = sys.stderr = open("log", "a")  # noqa: PTH123, SIM115
        main(["fit", "--device", "cpu", *map(str, arguments)])

    process = multiprocessing.get_context("fork").Process(target=quietly)
    process.start()
    return process


def saved_at(folder):
    return folder.checkpoint.stat().st_mtime_ns if folder.checkpoint.exists() else 0


def kill_and_compare(kills, command):
    run, whole, moments, in_saves = RunFolder("killed"), RunFolder("whole"), random.Random(0), 0
    for number in range(kills):
        before, process = saved_at(run), start(*command, "--frames", "1M", "--run_dir", run.path)
        # Of four kills, one falls anywhere in the start-up, two in training, and one waits for a save.
        while number % 4 and saved_at(run) == before and process.is_alive():
            time.sleep(0.01)
        time.sleep(moments.uniform(0, 0.3 if number % 4 else 1.5))
        while number % 4 == 3 and not any(run.checkpoint.parent.rglob("*.partial")) and process.is_alive():
            pass
        process.kill()
        process.join()
        assert process.exitcode == -9, "see the file `log`"
        in_saves += any(run.path.rglob("*.partial"))

    frames = run.read_checkpoint()["progress"]["frames"] + (1000 if kills > 10 else 200)
    for folder in (run, whole):
        (process := start(*command, "--checkpoint_frames=None", "--frames", frames, "--run_dir", folder.path)).join()
        assert process.exitcode == 0, "see the file `log`"
    torch.testing.assert_close(*(folder.read_checkpoint()["state_dict"] for folder in (run, whole)), rtol=0, atol=0)
    rows = [[row | {"seconds": ""} for row in read_rows(folder.metrics)] for folder in (run, whole)]
    assert rows[0] == rows[1] != [] and not any(run.path.rglob("*.partial"))
    print(f"Equal weights and metrics at frame {frames}, after {kills} kills. {in_saves} left a file half written.")


if __name__ == "__main__":
    assert not os.listdir(), "run this in an empty folder"  # noqa: PTH208
    torch.set_num_threads(1)
    kill_and_compare(int(sys.argv[1]), sys.argv[2:] or DEFAULT.split())
