"""The real loop, through the command line."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from toys import DISCRETE_LIGHT, LIGHT, OFF_POLICY, QUICK, assert_same_run, columns

from simrl.runs import RunFolder, read_rows

RUN = RunFolder("run")
CARTPOLE = ("--config", "debug", "--task", "cartpole-swingup")


@pytest.mark.parametrize("method", OFF_POLICY)
def test_every_preset_trains_on_dm_control(simrl, method):
    simrl(
        "fit",
        "--config",
        method,
        *CARTPOLE,
        "--env.action_repeat=32",
        "--eval.clips=false",
        "--frames",
        960,
        "--run_dir",
        "run",
    )
    (row,) = read_rows(RUN.metrics)
    assert (row["frames"], row["agent_steps"], row["updates"]) == ("960", "30", "30")
    assert all(float(value) != 0 for name, value in row.items() if "/" in name)
    modes = ["train", "train (adapted)"] if method == "pad" else ["train"]
    assert columns(RUN.evaluations, "frames", "mode", "episode") == [("960", mode, "0") for mode in modes]


@pytest.mark.parametrize("method", OFF_POLICY)
def test_every_preset_trains_with_discrete_actions(simrl, method):
    simrl("fit", "--config", method, *QUICK, "--task", DISCRETE_LIGHT, "--eval.clips=false")
    assert columns(RUN.metrics, "updates") == [("0",), ("1",), ("30",), ("40",)]


def test_a_finished_run_leaves_its_files_and_is_not_trained_again(simrl):
    Path("my images").mkdir()
    Image.new("RGB", (9, 9), "red").save("my images/a.png")
    command = ("fit", "--config", "sim", *QUICK, "--overlay_images", "my images", "--agent.critic_lr=3e-4")
    assert "The replay will take" in simrl(*command)
    assert RUN.read_config()["overlay_images"] == str(Path("my images").absolute())
    assert RUN.read_checkpoint()["optimizers"]["critic"]["param_groups"][0]["lr"] == 3e-4
    assert list(read_rows(RUN.metrics)[0])[:5] == ["frames", "agent_steps", "updates", "seconds", "episode_return"]
    assert Image.open(RUN.clips / "train-40.gif").n_frames == 10 and Image.open(RUN.curve).width > 500
    written = {path: path.stat().st_mtime_ns for path in RUN.path.rglob("*")}
    assert "has finished" in simrl(*command)
    assert written == {path: path.stat().st_mtime_ns for path in RUN.path.rglob("*")}
    # Scoring needs neither the images nor the folder's old place.
    shutil.rmtree("my images")
    assert "train" in simrl("eval", RUN.path.rename("moved"), "--episodes", 2, "--trust", "toys")


def test_the_overlays_come_from_the_folder(simrl):
    for colour in ("red", "blue"):
        Path(colour).mkdir()
        Image.new("RGB", (9, 9), colour).save(f"{colour}/a.png")
        simrl("fit", "--config", "sim", *QUICK, "--overlay_images", colour, "--run_dir", f"run-{colour}")
    red, blue = (read_rows(RunFolder(f"run-{colour}").metrics)[-1]["loss/barlow"] for colour in ("red", "blue"))
    assert red != blue


def test_sac_and_sim_stop_evaluate_and_save_at_the_same_frames(simrl):
    for method in ("sac", "sim"):
        simrl(
            "fit",
            "--config",
            method,
            *QUICK,
            "--env.action_repeat=2",
            "--frames=65",
            "--eval.every=25",
            "--run_dir",
            method,
        )
        assert columns(RunFolder(method).evaluations, "frames") == [("26",), ("50",), ("66",)]
        assert RunFolder(method).read_checkpoint()["progress"] == {"frames": 66, "agent_steps": 33, "updates": 33}


@pytest.mark.parametrize("method", ["sim", "pad"])
def test_evaluating_does_not_change_what_is_learned(simrl, method):
    simrl("fit", "--config", method, *QUICK)
    simrl("fit", "--config", method, *QUICK, "--eval.every=12", "--run_dir", "evaluated")
    assert_same_run("run", "evaluated")


def test_evaluating_in_other_colours_leaves_the_training_scene_alone(simrl):
    command = (
        "fit",
        "--config",
        "sac",
        *CARTPOLE,
        "--env.action_repeat=20",
        "--frames",
        1000,
        "--warmup.steps=40",
        "--device",
        "cpu",
    )
    simrl(*command, "--run_dir", "run")
    simrl(*command, "--eval.every=850", "--eval.modes=color_synth", "--run_dir", "evaluated")
    assert_same_run("run", "evaluated")


def test_a_run_follows_its_image_folder_but_takes_no_other(simrl, refusal):
    for name in ("first", "second"):
        Path(name).mkdir()
        Image.new("RGB", (9, 9)).save(f"{name}/a.png")
    command = ("fit", "--config", "sim", *QUICK, "--overlay_images")
    assert "Nothing will be learned" in simrl(*command, "first", "--frames", 10)
    assert "overlay_images was" in refusal(*command, "second")
    assert "Continuing" in simrl(*command, Path("first").rename("moved"))


def test_a_slurm_rank_is_an_independent_run(simrl, monkeypatch):
    for name, value in {"NTASKS": 2, "PROCID": 1, "LOCALID": 1, "NODEID": 0, "JOB_NAME": "grid"}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    simrl("fit", "--config", "sac", *QUICK)
    assert RUN.read_checkpoint()["progress"]["frames"] == 40 and len(read_rows(RUN.metrics)) == 4


def test_wandb_gets_the_config_metrics_and_clips_only_when_asked(simrl):
    simrl("fit", "--config", "sac", *QUICK, "--run_dir", "private")
    simrl("fit", "--config", "sim", *QUICK, "--wandb.project=test", "--wandb.offline")
    assert not list(Path("private").glob("wandb*"))
    (log,) = RUN.path.glob("wandb/offline-run-*/*.wandb")
    for word in (b"redundancy_weight", b"episode_return", b"bonus/progress", b"eval/train"):
        assert word in log.read_bytes()
    assert len(list(log.parent.glob("files/media/videos/**/*.gif"))) == 1
    simrl("eval", "run", "--episodes", 1, "--trust", "toys")
    assert len(list(RUN.path.glob("wandb/offline-run-*"))) == 1


def test_bench_times_the_loop_and_projects_the_whole_run(simrl):
    whole = ("--frames", "1M", "--env.render_size=100", "--agent.batch_size=2")
    result = json.loads(
        simrl("bench", "--config", "rad", "--config", "debug", "--task", LIGHT, "--steps", 4, *whole).splitlines()[-1]
    )
    assert result["hours"] == pytest.approx(result["seconds_per_step"] * 1e6 / 3600, rel=0.01)
    assert 15 < result["disk_gb"] < 15.5 < result["memory_gb"] and list(Path().iterdir()) == []
