"""The real loop, through the command line."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from PIL import Image
from toys import DISCRETE_LIGHT, LIGHT, METHODS, QUICK

from simrl.evaluation.players import Player
from simrl.runs import RunFolder, read_rows
from simrl.training.learner import Learner

RUN = RunFolder("run")
CARTPOLE = ("--config", "debug", "--task", "cartpole-swingup")


def columns(path, *names):
    return [tuple(row[name] for name in names) for row in read_rows(path)]


def assert_same_run(first, second):
    states = [RunFolder(run).read_checkpoint()["state_dict"] for run in (first, second)]
    torch.testing.assert_close(*states, rtol=0, atol=0)
    episodes = [columns(RunFolder(run).metrics, "frames", "updates", "episode_return") for run in (first, second)]
    assert [row for row in episodes[0] if row[2]] == [row for row in episodes[1] if row[2]] != []


@pytest.mark.parametrize("method", METHODS)
def test_every_preset_trains_on_dm_control(simrl, method):
    simrl("fit", "--config", method, *CARTPOLE, "--frames", 240, "--run_dir", "run")
    (row,) = read_rows(RUN.metrics)
    assert (row["frames"], row["agent_steps"], row["updates"]) == ("240", "30", "30")
    assert all(float(value) != 0 for name, value in row.items() if "/" in name)
    modes = ["train", "train (adapted)"] if method == "pad" else ["train"]
    assert columns(RUN.evaluations, "frames", "mode", "episode") == [("240", mode, "0") for mode in modes]


@pytest.mark.parametrize("method", METHODS)
def test_every_preset_trains_with_discrete_actions(simrl, method):
    simrl("fit", "--config", method, *QUICK, "--task", DISCRETE_LIGHT)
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
    assert "train" in simrl("eval", RUN.path.rename("moved"), "--episodes", 2)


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
    command = ("fit", "--config", "sac", *CARTPOLE, "--frames", 1000, "--warmup.steps=100", "--device", "cpu")
    simrl(*command, "--run_dir", "run")
    simrl(*command, "--eval.every=850", "--eval.modes=color_synth", "--run_dir", "evaluated")
    assert_same_run("run", "evaluated")


def test_an_interrupted_evaluation_is_played_again(simrl, monkeypatch):
    command = ("fit", "--config", "sac", *QUICK, "--eval.every=25", "--eval.episodes=3")
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(Player, "act", lambda *_: signal.raise_signal(signal.SIGINT))
        simrl(*command)
    assert RUN.read_checkpoint()["progress"]["frames"] == 25 and not RUN.evaluations.exists()
    simrl(*command)
    assert columns(RUN.evaluations, "frames") == [("25",)] * 3 + [("40",)] * 3


def test_a_run_follows_its_image_folder_but_takes_no_other(simrl, refusal):
    for name in ("first", "second"):
        Path(name).mkdir()
        Image.new("RGB", (9, 9)).save(f"{name}/a.png")
    command = ("fit", "--config", "sim", *QUICK, "--overlay_images")
    assert "Nothing will be learned" in simrl(*command, "first", "--frames", 10)
    assert "overlay_images was" in refusal(*command, "second")
    assert "Continuing" in simrl(*command, Path("first").rename("moved"))


def test_a_run_extended_twice_in_mid_episode_equals_an_unbroken_one(simrl):
    command = ("fit", "--config", "sim", *CARTPOLE, "--replay.capacity=70", "--agent.n_step=3", "--device", "cpu")
    simrl(*command, "--frames", 1600, "--run_dir", "whole")
    for steps in (80, 140, 200):
        simrl(*command, "--frames", 8 * steps, "--run_dir", "run", f"--replay.on_disk={steps == 140}")
    assert_same_run("whole", "run")


def test_a_crash_continues_from_the_last_checkpoint_with_each_row_once(simrl, monkeypatch):
    command = ("fit", "--config", "sim", *QUICK, "--device", "cpu")
    simrl(*command, "--frames", 70, "--run_dir", "whole")
    simrl(*command, "--frames", 35)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        update = Learner.update
        patch.setattr(Learner, "update", lambda self, sample: (1 / (55 - self.progress.updates), update(self, sample)))
        simrl(*command, "--frames", 70)
    assert "Continuing from frame 35" in simrl(*command, "--frames", 70)
    assert_same_run("whole", "run")


def test_sigterm_saves_and_a_second_process_is_refused(simrl, refusal):
    command = ["fit", "--config", "sac", *map(str, QUICK), "--frames", "1M", "--replay.capacity=1000"]
    with subprocess.Popen([sys.executable, "-m", "simrl", *command], stderr=subprocess.PIPE, text=True) as process:
        try:
            while len(read_rows(RUN.metrics)) < 3:
                assert process.poll() is None
                time.sleep(0.1)
            assert "Another process" in refusal(*command)
        finally:
            process.send_signal(signal.SIGTERM)
        errors = process.stderr.read()
    frames = RUN.read_checkpoint()["progress"]["frames"]
    assert process.returncode == 143 and f"saved at frame {frames:,}" in errors and "Traceback" not in errors
    simrl(*command, "--frames", frames + 20)
    assert RUN.read_checkpoint()["progress"]["updates"] == frames + 20


def test_other_settings_other_files_and_damage_are_refused(simrl, refusal):
    simrl("fit", "--config", "sac", *QUICK)
    assert f"task was {LIGHT}, now {DISCRETE_LIGHT}" in refusal(
        "fit", "--config", "sac", *QUICK, "--task", DISCRETE_LIGHT
    )
    RUN.checkpoint.write_bytes(RUN.checkpoint.read_bytes()[:1000])
    for command in (("eval", "run"), ("fit", "--config", "sac", *QUICK, "--frames", 50)):
        assert "last.ckpt is missing or damaged" in refusal(*command)
    RUN.checkpoint.unlink()
    assert "cannot be extended" in refusal("fit", "--config", "sac", *QUICK, "--frames", 50)
    RUN.config.unlink()
    assert "holds metrics.csv" in refusal("fit", "--config", "sac", *QUICK)
    assert len(read_rows(RUN.metrics)) == 4


def test_divergence_stops_the_run_and_saves_nothing(capsys, simrl):
    with pytest.raises(SystemExit):
        simrl("fit", "--config", "sac", *QUICK, "--env.options={reward_scale: 1e30}")
    assert "Not finite by frame 20: loss/critic" in capsys.readouterr().err and not RUN.checkpoint.exists()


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
    simrl("eval", "run", "--episodes", 1)
    assert len(list(RUN.path.glob("wandb/offline-run-*"))) == 1


def test_bench_times_the_loop_and_projects_the_whole_run(simrl):
    whole = ("--frames", "1M", "--env.render_size=100", "--agent.batch_size=2")
    result = json.loads(
        simrl("bench", "--config", "rad", "--config", "debug", "--task", LIGHT, "--steps", 4, *whole).splitlines()[-1]
    )
    assert result["hours"] == pytest.approx(result["seconds_per_step"] * 1e6 / 3600, rel=0.01)
    assert 15 < result["disk_gb"] < 15.5 < result["memory_gb"] and list(Path().iterdir()) == []
