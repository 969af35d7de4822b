"""The examples, the configs and an installed wheel, used as the manual says."""

import os
import re
import runpy
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from simrl.config import load_config
from simrl.runs import RunFolder, read_rows

ROOT = Path(__file__).parent.parent


def last_numbers(script, capsys):
    runpy.run_path(str(ROOT / "examples" / script))
    return [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]


def test_barlow_in_plain_pytorch(capsys):
    losses = last_numbers("barlow_in_plain_pytorch.py", capsys)
    assert losses[-1] < losses[0] / 5


def test_reward_on_a_torchrl_buffer(capsys):
    rewards = last_numbers("reward_on_a_torchrl_buffer.py", capsys)
    assert rewards[0] == 1 and all(reward > 1 for reward in rewards[1:])


def test_own_components_train_resume_and_evaluate(simrl):
    command = (
        "fit",
        "--config",
        ROOT / "examples/own_components/experiment.yaml",
        "--config",
        "debug",
        "--run_dir",
        "run",
    )
    for frames in (200, 240):
        simrl(*command, "--frames", frames)
    assert float(read_rows(RunFolder("run").metrics)[-1]["loss/reward"]) > 0
    assert RunFolder("run").read_config()["objectives"]["barlow"]["augment"]["probability"] == 0.3
    # A new process, which has only the run folder to find the classes by.
    subprocess.run([sys.executable, "-m", "simrl", "eval", "run", "--episodes", "2", "--trust", "my_parts"], check=True)
    assert read_rows(RunFolder("run").evaluations)[-1]["episode"] == "1"


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name)
def test_configs_load(path):
    assert load_config([path]).agent["class_path"] in ("simrl.agents.SAC", "simrl.agents.PPO")


def test_the_wheel_trains_in_a_new_environment_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    venv.create("new")
    python = tmp_path / "new/bin/python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")], check=True
    )
    # The dependencies are borrowed; a path added this way does not bring the editable simrl with it.
    (packages,) = tmp_path.glob("new/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    clean = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MUJOCO_GL")}
    assert str(packages) in subprocess.check_output([python, "-c", "import simrl; print(simrl)"], env=clean, text=True)
    demo = ("--config", ROOT / "configs/demo.yaml", "--config", "debug", "--frames", "200")
    subprocess.run([tmp_path / "new/bin/simrl", "fit", *demo], env=clean, check=True)
    assert [row["mode"] for row in read_rows(RunFolder("runs/demo").evaluations)] == [
        "train",
        "color_synth",
        "video_synth",
    ]


def snippets(language):
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, code in enumerate(re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)):
            yield pytest.param(code, id=f"{page.stem}-{number}")


@pytest.mark.parametrize("code", list(snippets("python")))
def test_the_manuals_python_runs(code):
    exec(code, {"__name__": "__main__"})
