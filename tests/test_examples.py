"""The examples, the configs and an installed wheel, used as the manual says."""

import os
import re
import runpy
import shlex
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from toys import LONG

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
    for frames in (500, 600):
        simrl(*command, "--frames", frames, "--env.action_repeat=20")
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
    demo = ("--config", ROOT / "configs/demo.yaml", "--config", "debug", "--frames", "500", "--env.action_repeat=20")
    subprocess.run([tmp_path / "new/bin/simrl", "fit", *demo], env=clean, check=True)
    assert [row["mode"] for row in read_rows(RunFolder("runs/demo").evaluations)] == [
        "train",
        "color_synth",
        "video_synth",
    ]


PAGES = {
    str(page.relative_to(ROOT)): page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def snippets(text, language):
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if snippets(text, "python")])
def test_the_manuals_python_runs(page):
    for code in snippets(PAGES[page], "python"):
        exec(code, {"__name__": "__main__"})


def shrunk(command, *words):
    """The same command at a toy size and without downloads, or None for one that other tests cover."""
    words = [re.sub(r"(color|video)_(hard|easy)", r"\1_synth", word) for word in words]
    if command == "data" or re.search("pendulum|frozen_lake|_paper", " ".join(words)):
        return None
    if command == "grid":
        return [command, *(word for word in words if word not in ("--slurm", "--dry_run", "--status")), "--status"]
    if command in ("fit", "bench"):
        repeat = [] if re.search("maze|ALE|breakout", " ".join(words)) else ["--env.action_repeat=125"]
        small = ["--config=debug", "--warmup.steps=2", "--eval.clips=false", "--frames", "500" if repeat else "240"]
        if any(word.endswith("config.yaml") for word in words):
            return [command, *words, "--frames=750"]
        return [command, *("debug" if word == "cpu" else word for word in words), *small, *repeat]
    return [command, *words, *(["--episodes=1", "--clips=false"] if command == "eval" else [])]


# The baselines' pages have one `fit` each, like those that the tests of every preset run.
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[LONG] if re.match("docs/methods/(?!sim.md|db|ppo)", page) else [])
        for page, text in PAGES.items()
        if "\nsimrl " in text
    ],
)
def test_the_manuals_commands_run(page, simrl):
    for folder in ("configs", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    lines = [line for block in snippets(PAGES[page], "sh") for line in block.splitlines() if line.startswith("simrl ")]
    for line in lines:
        if command := shrunk(*shlex.split(line, comments=True)[1:]):
            assert simrl(*command), line
