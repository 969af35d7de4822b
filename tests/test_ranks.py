"""One run in two processes, started by the real `fabric run`."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from toys import LIGHT, columns

from simrl.runs import RunFolder
from simrl.training.ranks import own_gpu

BIN = Path(sys.executable).parent


def fabric(script, *arguments, succeeds=True):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [BIN / "fabric", "run", "--devices=2", "--accelerator=cpu", f"--main-port={port}", script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def two_ranks(tmp_path_factory):
    """The folder in which `two_ranks.py` has done its work. Starting the processes is most of the cost."""
    folder = tmp_path_factory.mktemp("ranks")
    fabric(Path(__file__).with_name("two_ranks.py"), folder, "--precision=32-true")
    return folder


def test_two_ranks(two_ranks, refusal, simrl):
    for loss in ("barlow", "db", "curl", "landmarks"):
        ours, alone = torch.load(two_ranks / f"gradients-{loss}.pt")
        torch.testing.assert_close(ours, alone, rtol=1e-7, atol=1e-9)
        assert max(gradient.abs().max() for gradient in alone) > 1e-3

    for method, frames, updates in (("sim", 80, 62 + 18), ("db", 160, 2 * 2 * 3)):
        first, second = (torch.load(two_ranks / f"{method}-whole-rank{rank}.pt") for rank in (0, 1))
        torch.testing.assert_close(first, second, rtol=0, atol=0)
        whole, parts = (RunFolder(two_ranks / f"{method}-{name}") for name in ("whole", "parts"))
        state = whole.read_checkpoint()
        assert state["progress"] == {"frames": frames, "agent_steps": frames, "updates": updates}
        torch.testing.assert_close(state["state_dict"], parts.read_checkpoint()["state_dict"], rtol=0, atol=0)
        assert not torch.equal(state["random"]["torch"], state["other_ranks"][0]["random"]["torch"])
        assert whole.read_config()["ranks"] == 2 and whole.read_config()["precision"] == "32"
        assert sum(int(count) for (count,) in columns(whole.metrics, "episodes")) == frames // 10
        assert columns(whole.evaluations, "frames") == [(str(frame),) for frame in range(40, frames + 1, 40)]

    shutil.copytree(two_ranks / "sim-whole", "run")
    assert "train" in simrl("eval", "run", "--episodes=1", "--trust", "toys")
    assert "fabric run --devices 2" in refusal("fit", "--config", "run/config.yaml", "--frames", 200)
    assert "ranks was 2, now 1" in refusal("fit", "--config", "run/config.yaml", "--ranks=1")


def test_the_installed_command_is_the_script_that_fabric_starts():
    said = fabric(BIN / "simrl", "fit", "--config=sac", f"--task={LIGHT}", "--precision=bf16-mixed", "--print_config")
    assert said.count("ranks: 2\n") == said.count("precision: bf16\n") == said.count("device: cpu\n") == 1


@pytest.mark.parametrize(
    ("devices", "rank", "visible", "gpu"),
    [("2", 1, None, "1"), ("2", 1, "4,6", "6"), ("1,3", 1, None, "3"), ("[2]", 0, "5,6,7", "7")],
)
def test_each_rank_takes_its_own_gpu(devices, rank, visible, gpu):
    assert own_gpu(devices, rank, visible) == gpu
