"""`simrl grid`, and sweeps."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import wandb
import yaml
from made_up_runs import make_run
from toys import LIGHT, QUICK, columns
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

from simrl.config import load_config
from simrl.errors import UserError
from simrl.experiment.complete import unscored_modes
from simrl.grid.plan import load_grid
from simrl.runs import RunFolder, read_rows
from simrl.yaml_files import dotted

CONFIGS = Path(__file__).parent.parent / "configs"


def write_grid(**changes):
    grid = {"methods": ["sac"], "tasks": [LIGHT], "config": ["debug"], "settings": {"frames": 40}} | changes
    Path("my grid.yaml").write_text(yaml.safe_dump(grid, sort_keys=False))
    return Path("my grid.yaml")


def test_a_grid_is_the_product_of_its_axes_and_a_baseline_runs_once():
    vary = {"bonuses.progress.weight": [0.1, "1e-3"], "agent.n_step": [1, 3]}
    path = write_grid(
        methods="rad,sim", tasks=["walker_walk"], seeds=[4, 2], vary=vary, settings={"agent": {"trunk": 7}}
    )
    cells = load_grid(path, overrides={"frames": "2k"}).cells
    assert [cell.config.seed for cell in cells] == [4] * 6 + [2] * 6
    assert cells[0].job.folder.path == Path("runs/my grid/rad,agent.n_step=1/walker-walk/seed4").absolute()
    last = cells[-1].config
    assert (last.name, last.frames, last.agent["n_step"], last.agent["trunk"]) == ("sim", 2000, 3, 7)
    assert last.bonuses["progress"]["weight"] == 0.001 and not cells[0].config.bonuses


def test_a_part_that_the_grid_adds_keeps_its_arguments_and_can_be_varied():
    added = {
        "objectives": {"rnd": {"class_path": "simrl.objectives.RND"}},
        "view": {"distance": 1, "class_path": "simrl.augment.RandomShift"},
    }
    path = write_grid(methods=["rad"], settings=added, vary={"objectives": {"rnd": {"hidden": [8, 16]}}})
    configs = [cell.config for cell in load_grid(path).cells]
    assert [(config.objectives["rnd"]["hidden"], config.view["distance"]) for config in configs] == [(8, 1), (16, 1)]


def test_a_finished_run_without_weights_cannot_be_scored_again():
    with pytest.raises(UserError, match="has scores but no checkpoint"):
        make_run("run", {"train": [1]}).read_checkpoint()


def test_scores_with_other_videos_or_without_adaptation_leave_a_run_incomplete():
    settings = {"task": "walker-walk", "run_dir": "run", "eval.episodes": 1, "eval.modes": "train,video_synth"}
    folder = make_run("run", {"train": [1], "train (adapted)": [1], "video_synth": [1]})
    assert unscored_modes(load_config(["pad"], settings)) == ["video_synth"]
    assert unscored_modes(load_config(["rad"], settings)) == []
    folder.evaluations.write_text(
        folder.evaluations.read_text().replace("video_synth,0,1.0,", "video_synth,0,1.0,2 clips")
    )
    assert unscored_modes(load_config(["rad"], settings)) == ["video_synth"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": [1]}, "Did you mean 'seeds'?"),
        ({"seeds": [1, 1]}, "2 times"),
        ({"seeds": 5}, "a seed or a count"),
        ({"slurm": {"time": "12:00:00"}}, "a number of minutes"),
        ({"vary": {"eval": {"episodes": [1, 2]}}}, "does not change what is learned"),
        ({"methods": []}, "methods is []"),
        ({"vary": {"seed": [1, 2]}}, "Set 'seeds'"),
        ({"vary": {"agent.critic_rl": [1]}}, "Did you mean 'critic_lr'?"),
        ({"vary": {"bonuses.progres.weight": [1]}}, "'bonuses.progres.weight'"),
        ({"seeds": list(range(200)), "vary": {"agent.trunk": list(range(1, 99))}}, "19,600 runs"),
        ({"settings": {"eval.modes": "video_hard"}}, "simrl data dmcgb"),
    ],
)
def test_a_mistake_stops_the_grid_before_anything_is_written(refusal, changes, message):
    assert message in refusal("grid", write_grid(**changes)) and not Path("runs").exists()


def test_a_killed_grid_does_only_what_is_left(simrl, refusal):
    path = write_grid(seeds=[0, 1], settings={"frames": 150, "checkpoint_frames": 30, "eval.clips": False})
    first, second = (cell.job for cell in load_grid(path).cells)
    grid = subprocess.Popen([sys.executable, "-m", "simrl", "grid", path], start_new_session=True)
    while not second.folder.checkpoint.exists():
        assert grid.poll() is None
        time.sleep(0.01)
    os.killpg(grid.pid, signal.SIGSTOP)
    assert "1 finished, 1 running" in simrl("grid", path, "--status")
    os.killpg(grid.pid, signal.SIGKILL)
    grid.wait()
    while second.is_running():
        time.sleep(0.01)
    assert f"stopped   {second.name}, at frame" in simrl("grid", path, "--status")

    before = first.log.read_text(), first.folder.checkpoint.stat().st_mtime_ns
    assert "report/index.html" in simrl("grid", path)
    assert (first.log.read_text(), first.folder.checkpoint.stat().st_mtime_ns) == before
    assert "Continuing from frame" in second.log.read_text()
    assert [row["n"] for row in read_rows(first.out / "report/scores.csv")] == ["2"]
    assert "Running" not in simrl("grid", path)
    assert "2 stopped" in simrl("grid", path, "--status", "--frames=400")
    assert "has finished at frame 150, and frames is now 100" in refusal("grid", path, "--frames=100")
    assert "agent.trunk was 16, now 8" in refusal("grid", path, "--agent.trunk=8")


def test_a_failed_run_is_named_and_a_finished_one_gets_its_missing_episodes(simrl, refusal):
    path = write_grid(vary={"env.options.reward_scale": [1, "nan"]}, jobs=2)
    good, bad = load_grid(path).cells
    simrl("fit", "--config", "sac", *QUICK, "--env.options.reward_scale=1", "--run_dir", good.job.folder.path)
    trained = good.job.folder.checkpoint.stat().st_mtime_ns
    assert "1 finished, 1 failed" in refusal("grid", path, "--eval.episodes=3")
    assert f"{bad.job.name}: The environment's reward is not finite" in simrl("grid", path, "--status")
    assert columns(good.job.folder.evaluations, "episode") == [("0",), ("1",), ("2",)]
    assert good.job.folder.checkpoint.stat().st_mtime_ns == trained


def test_a_dry_run_projects_and_writes_nothing(simrl):
    said = simrl("grid", write_grid(seeds=[0, 1], settings={"frames": "1M"}), "--dry_run")
    hours, disk = (float(said.split(word)[-2].split()[-1]) for word in (" hours on", " GB of disk"))
    # Two replays of 500k frames of 24×24×3.
    assert "2 missing" in said and hours > 0.1 and 1.7 < disk < 2 and not Path("runs").exists()


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("debug", 8),
        ("sim_paper", 200),
        ("db_paper", 1760),
        ("cartpole", 18),
        ("cartpole_others", 9),
        ("other_tasks", 8),
        ("ablations", 18),
        ("landmarks", 6),
        ("cartpole_extras", 3),
        ("other_tasks_extras", 4),
        ("cartpole_paper_size", 1),
    ],
)
def test_the_shipped_grids(name, runs):
    grid = yaml.safe_load((path := CONFIGS / f"grids/{name}.yaml").read_text())
    cells = load_grid(path, {"seeds": [0], "tasks": grid["tasks"][-1:]}).cells
    assert len(cells) * len(grid["seeds"]) * len(grid["tasks"]) == runs


def test_an_independent_run_writes_its_files_as_any_task_of_a_slurm_job(simrl, monkeypatch):
    for name, value in {"NTASKS": 2, "PROCID": 1, "LOCALID": 1, "NODEID": 0, "JOB_ID": 7, "JOB_NAME": "job"}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    simrl("fit", "--config", "sac", *QUICK)
    assert columns(RunFolder("run").metrics, "frames")[-1] == ("40",) and RunFolder("run").checkpoint.exists()


def agents_arguments(sweep, values):
    """As `wandb agent` writes them."""
    arguments = create_sweep_command_args({"args": {key: {"value": value} for key, value in values.items()}})["args"]
    assert sweep["program"] == "simrl" and sweep["command"][:2] == ["${env}", "${program}"]
    return [word for part in sweep["command"][2:] for word in (arguments if part == "${args}" else [part])]


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("sweeps/*.yaml")), ids=lambda path: path.stem)
def test_a_sweeps_trial_has_its_own_folder_and_logs_its_metric(path, simrl, monkeypatch):
    sweep = yaml.safe_load(path.read_text())
    values = {key: options["values"][-1] for key, options in sweep["parameters"].items()}
    small = {
        "frames": 8.0,
        "eval.episodes": 1,
        "warmup.burst": False,
        "checkpoint_frames": None,
        "env.action_repeat": None if "db" in path.stem else 250,
    }
    for name, value in {"SWEEP_ID": "sweep", "RUN_ID": "trial", "PROJECT": "ours", "MODE": "offline"}.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    wandb.teardown()
    simrl(*agents_arguments(sweep, values | small))
    wandb.teardown()
    folder = RunFolder(f"runs/sweeps/{path.stem}-trial")
    assert dotted(folder.read_config()).items() >= values.items()
    (record,) = folder.path.glob("wandb/offline-run-*-trial/run-trial.wandb")
    for sent in (sweep["metric"]["name"], "clip/train", "gae_lambda" if "db" in path.stem else "critic_tau", "ours"):
        assert sent.encode() in record.read_bytes()


def test_a_sweeps_values_reach_the_optimizer_and_a_misspelt_key_fails(simrl, refusal):
    sweep = {"program": "simrl", "command": ["${env}", "${program}", "fit", "--config=sac", *QUICK, "${args}"]}
    simrl(*agents_arguments(sweep, {"agent.critic_lr": 1e-05, "agent.n_step": 3.0, "agent.layer_norm": True}))
    assert RunFolder("run").read_checkpoint()["optimizers"]["critic"]["param_groups"][0]["lr"] == 1e-5
    assert "Did you mean 'critic_lr'?" in refusal(*agents_arguments(sweep, {"agent.critc_lr": 3e-4}))
