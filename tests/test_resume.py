"""A run is never lost, and never silently wrong."""

import io
import itertools
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import pytest
import torch
from stored_runs import STORED
from toys import DISCRETE_LIGHT, LIGHT, QUICK, assert_same_run, columns
from wandb.proto.wandb_internal_pb2 import Record

from simrl.config import load_config
from simrl.evaluation.players import Player
from simrl.experiment.room import available_memory
from simrl.migrations import FORMAT_VERSION
from simrl.runs import RunFolder, read_rows
from simrl.training.checkpoints import Checkpoints
from simrl.training.learner import Learner
from simrl.training.loop import Training

RUN = RunFolder("run")
TESTS = Path(__file__).parent


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@contextmanager
def before_update(monkeypatch, number, action):
    """Calls `action(learner)` before that update, in the middle of a turn."""
    alternate = Learner._alternate

    def watched(learner, *arguments):
        if learner.progress.updates == number:
            action(learner)
        return alternate(learner, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "_alternate", watched)
        yield


def crash(*_):
    raise ZeroDivisionError


def hang_up(_):
    signal.raise_signal(signal.SIGHUP)


@pytest.mark.parametrize(
    ("settings", "stops"),
    [
        ("sim --task cartpole-swingup --env.action_repeat=20 --replay.capacity=40 --agent.n_step=3", (640, 1120, 1400)),
        ("sim-db --task cartpole-swingup --env.action_repeat=20 --noise box --replay.capacity=40", (640, 1120, 1280)),
        ("db --task maze --noise pixel --agent.envs=3 --agent.rollout_steps=70", (420, 840, 1050)),
        ("rnd --task ALE/Breakout --noise sticky --agent.rollout_steps=50", (800, 1200, 2000)),
        (f"rad --task {LIGHT} --view.class_path=toys.Unruly", (25, 33, 45)),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_run_stopped_twice_in_mid_episode_equals_an_unbroken_one(simrl, settings, stops):
    method, *settings = settings.split()
    command = ("fit", "--config", method, "--config", "debug", *settings, "--device", "cpu", "--eval.clips=false")
    simrl(*command, "--frames", stops[-1], "--run_dir", "whole")
    for frames in stops:
        simrl(*command, "--frames", frames, "--run_dir", "run", f"--replay.on_disk={frames == stops[1]}")
    assert_same_run("whole", "run")


def test_another_seed_gives_other_weights(simrl):
    for seed in (0, 1):
        simrl("fit", "--config", "ppo", *QUICK, "--seed", seed, "--run_dir", seed)
    with pytest.raises(AssertionError, match="not equal"):
        assert_same_run("0", "1")


def test_kills_at_random_moments_lose_nothing():
    result = subprocess.run([sys.executable, TESTS / "kills.py", "4"], capture_output=True, text=True)
    assert "Equal weights and metrics" in result.stdout, result.stderr


def test_saved_at_100_and_killed_at_130_each_step_is_logged_once(simrl, monkeypatch):
    command = ("fit", "--config", "sim", *QUICK, "--frames", 150, "--device", "cpu")
    simrl(*command, "--run_dir", "whole")
    command += ("--checkpoint_frames=100", "--wandb.project=test", "--wandb.offline")
    with before_update(monkeypatch, 130, crash), pytest.raises(ZeroDivisionError):
        simrl(*command)
    assert columns(RUN.metrics, "frames")[-1] == ("130",)
    assert "Continuing from frame 100" in simrl(*command)
    assert_same_run("whole", "run")
    assert sorted(logged_to_wandb("episode_return")) == list(range(10, 151, 10))


def logged_to_wandb(key):
    """The frames of each row with `key`. An offline log is protobuf records behind 7-byte headers, in 32 kB blocks."""
    for log in RUN.path.glob("wandb/offline-run-*/*.wandb"):
        data, position, pending = log.read_bytes(), 7, b""
        while position + 7 <= len(data):
            if (left := -position % 32768) < 7:
                position += left
            end, kind = position + 7 + int.from_bytes(data[position + 4 : position + 6], "little"), data[position + 6]
            pending, position = pending + data[position + 7 : end], end
            if kind in (1, 4):
                items, pending = Record.FromString(pending).history.item, b""
                row = {item.key or "/".join(item.nested_key): item.value_json for item in items}
                yield from [json.loads(row["frames"])] if key in row else []


def test_checkpoints_come_by_frames_and_by_time(simrl, monkeypatch):
    saved, save = [], Checkpoints.save
    monkeypatch.setattr(Checkpoints, "save", lambda self: (saved.append(self.learner.progress.frames), save(self)))
    simrl("fit", "--config", "sac", *QUICK, "--checkpoint_frames=15")
    simrl("fit", "--config", "sac", *QUICK, "--checkpoint_minutes=1e-9", "--frames", 43)
    assert saved == [15, 30, 40, 41, 42, 43]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize(("method", "update", "frames"), [("sac", 25, 26), ("ppo", 1, 40)])
def test_a_signal_saves_between_updates_and_exits_non_zero(simrl, monkeypatch, number, method, update, frames):
    command = ("fit", "--config", method, *QUICK, "--frames", 60, "--eval.clips=false")
    with before_update(monkeypatch, update, lambda _: signal.raise_signal(number)), pytest.raises(SystemExit) as stop:
        simrl(*command)
    assert stop.value.code == 128 + number and not RUN.finished.exists()
    assert RUN.read_checkpoint()["progress"] == {
        "frames": frames,
        "agent_steps": frames,
        "updates": {"sac": 26, "ppo": 4}[method],
    }


# SAC's turns are 19 random steps and then an update each, so 19 + 40 of 19 + 60. PPO's are rollouts of 20 frames.
@pytest.mark.parametrize(("method", "share"), [("sac", "75%"), ("ppo", "67%")])
def test_the_bar_of_a_continued_run_starts_at_the_share_that_is_done(simrl, monkeypatch, method, share):
    command = ("fit", "--config", method, *QUICK, "--eval.clips=false")
    simrl(*command)
    monkeypatch.setattr(sys, "stderr", bar := io.StringIO())
    simrl(*command, "--frames", 60)
    shares = re.findall(r"(\d+%)\|", bar.getvalue())
    assert (shares[0], shares[-1]) == (share, "100%")


def test_a_closed_terminal_saves_the_run_and_under_nohup_it_goes_on(simrl, monkeypatch, request):
    command = ("fit", "--config", "sac", *QUICK, "--eval.clips=false")
    earlier = signal.signal(signal.SIGHUP, crash)
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, earlier))
    with before_update(monkeypatch, 25, hang_up), pytest.raises(SystemExit, match="129"):
        simrl(*command)
    assert RUN.read_checkpoint()["progress"]["frames"] == 26
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with before_update(monkeypatch, 30, hang_up):
        simrl(*command)
    assert RUN.finished_frames() == 40


def test_ctrl_c_saves_though_it_also_ends_the_reader_of_the_output(simrl, monkeypatch):
    reader, writer = os.pipe()

    def ctrl_c(_):
        os.close(reader)
        signal.raise_signal(signal.SIGINT)

    # As under `2>&1 | tee`, with turns so slow that the progress bar prints after each.
    with io.TextIOWrapper(io.FileIO(writer, "w"), write_through=True) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", pipe)
        patch.setattr("tqdm.std.time", itertools.count(step=100).__next__)
        with before_update(monkeypatch, 25, ctrl_c), pytest.raises(BrokenPipeError):
            simrl("fit", "--config", "sac", *QUICK)
    assert RUN.read_checkpoint()["progress"]["frames"] == 26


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


def test_an_interrupted_evaluation_is_played_again(simrl, monkeypatch):
    command = ("fit", "--config", "sac", *QUICK, "--eval.every=25", "--eval.episodes=3")
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(Player, "act", lambda *_: signal.raise_signal(signal.SIGINT))
        simrl(*command)
    assert RUN.read_checkpoint()["progress"]["frames"] == 25 and not RUN.evaluations.exists()
    simrl(*command)
    assert columns(RUN.evaluations, "frames") == [("25",)] * 3 + [("40",)] * 3


@pytest.mark.parametrize(("limit", "file"), [(20_000, "40-"), (150_000, "last.ckpt")])
def test_a_write_that_fails_is_named_and_loses_nothing(simrl, refusal, limit, file):
    command = ("fit", "--config", "sim", *QUICK, "--device", "cpu")
    simrl(*command, "--frames", 60, "--run_dir", "whole")
    simrl(*command, "--frames", 36)
    saved, limits = files_in(RUN.checkpoint.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    # A limit on a file's size fails a write halfway, as a full disk does.
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
    try:
        message = refusal(*command, "--frames", 60)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Could not write" in message and file in message and "File too large" in message
    assert saved.items() <= files_in(RUN.checkpoint.parent).items()
    assert "Continuing from frame 36" in simrl(*command, "--frames", 60)
    assert_same_run("whole", "run")


@pytest.mark.parametrize("damaged", ["last.ckpt", "replay/frames/0-44.pt"])
def test_a_truncated_file_is_named_and_nothing_is_overwritten(simrl, refusal, damaged):
    simrl("fit", "--config", "sac", *QUICK)
    path = RUN.checkpoint.parent / damaged
    whole = path.read_bytes()
    for length in (0, 1000, len(whole) - 30):
        path.write_bytes(whole[:length])
        before = files_in("run")
        assert f"{damaged} is missing or damaged" in refusal("fit", "--config", "sac", *QUICK, "--frames", 50)
        assert files_in("run") == before
    path.write_bytes(whole)
    assert "Continuing from frame 40" in simrl("fit", "--config", "sac", *QUICK, "--frames", 50)


def test_other_settings_and_other_files_are_refused(simrl, refusal):
    command = ("fit", "--config", "sac", *QUICK)
    simrl(*command)
    assert f"task was {LIGHT}, now {DISCRETE_LIGHT}" in refusal(*command, "--task", DISCRETE_LIGHT)
    assert "noise was none, now box" in refusal(*command, "--noise", "box")
    RUN.checkpoint.write_bytes(RUN.checkpoint.read_bytes()[:1000])
    assert "last.ckpt is missing or damaged" in refusal("eval", "run", "--trust", "toys")
    RUN.checkpoint.unlink()
    assert "cannot be extended" in refusal(*command, "--frames", 50)
    RUN.config.unlink()
    RUN.format.unlink()
    assert "holds metrics.csv" in refusal(*command)
    assert len(read_rows(RUN.metrics)) == 4


@pytest.mark.parametrize("at_once", [True, False])
def test_a_finished_run_can_drop_its_replay_and_is_then_not_extended(simrl, refusal, at_once):
    command = ("fit", "--config", "sac", *QUICK)
    if not at_once:
        assert simrl(*command) and RUN.replay.exists()
    assert "would extend" not in simrl(*command, "--replay.keep=false")
    assert [path.name for path in RUN.checkpoint.parent.iterdir()] == ["last.ckpt"]
    assert "replay was dropped" in refusal(*command, "--frames", 50)
    assert "has finished" in simrl(*command) and "train" in simrl("eval", "run", "--episodes", 1, "--trust", "toys")


def test_a_copy_continues_from_its_own_config_and_leaves_the_original_alone(simrl):
    simrl("fit", "--config", "sim", *QUICK, "--device", "cpu", "--frames", 35)
    copy, before = shutil.copytree("run", "une copie é"), files_in("run")
    assert "Continuing from frame 35" in simrl("fit", "--config", f"{copy}/config.yaml", "--frames", 50)
    assert files_in("run") == before
    simrl("fit", "--config", "run/config.yaml", "--frames", 50)
    assert_same_run("run", copy)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_opens_whole(simrl, name):
    command, frames = STORED[name]
    shutil.copytree(TESTS / "stored" / name, "run")
    stored, rows = torch.load(RUN.checkpoint, weights_only=True), read_rows(RUN.metrics)
    assert stored["format_version"] == int(name[0])
    scores = [float(row["return"]) for row in read_rows(RUN.evaluations)]
    simrl("eval", "run", "--episodes", 1)
    assert [float(row["return"]) for row in read_rows(RUN.evaluations)] == pytest.approx(scores, rel=1e-4)

    with Training(load_config([RUN.config])) as training:
        training.prepare(RUN)
        restored = training.learner.training_state()
        torch.testing.assert_close(restored["state_dict"], stored["state_dict"], rtol=0, atol=0)
        for name, adam in stored["optimizers"].items():
            torch.testing.assert_close(restored["optimizers"][name]["state"], adam["state"], rtol=0, atol=0)
        for path in Path("run/checkpoints/replay").glob("*/*.pt"):
            ring = getattr(training.experience.replay, path.parent.name)
            for key, values in torch.load(path).items():
                assert torch.equal(ring.read(key, torch.arange(ring.written)), values)

    # To the end of the episode, or of the next rollout.
    command = (*command, "--frames", frames + 5)
    assert f"Continuing from frame {frames}" in simrl("fit", *command, "--run_dir", "run")
    assert all(old.items() <= new.items() for old, new in zip(rows, read_rows(RUN.metrics), strict=False))
    # Another PyTorch's rounding can flip an action of so small a network. Losing the episode would halve its return.
    simrl("fit", *command, "--run_dir", "whole")
    assert_same_run("run", "whole", tolerance=0.15)
    assert torch.equal(*(RunFolder(run).read_checkpoint()["random"]["torch"] for run in ("run", "whole")))
    assert RUN.format.read_text() == f"{FORMAT_VERSION}\n"


def test_every_format_has_a_stored_run_and_a_later_one_is_refused(refusal):
    assert {int(name[0]) for name in STORED} == set(range(1, FORMAT_VERSION + 1))
    shutil.copytree(TESTS / "stored/2-sim", "run")
    RUN.format.write_text(f"{FORMAT_VERSION + 1}\n")
    for command in (("eval", "run"), ("fit", *STORED["2-sim"][0], "--run_dir", "run")):
        assert "Upgrade simrl" in refusal(*command)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("sac --env.options.reward_scale=1e30", "Not finite by frame 20: loss/critic."),
        ("db --objectives.db.lr=1e30", "Not finite by frame 40: loss/db."),
        ("sac --env.options.reward_scale=nan", "The environment's reward is not finite: nan, at step 1 "),
        ("ppo --env.options.reward_scale=1e300", "The environment's reward is not finite"),
    ],
)
def test_what_is_not_finite_is_named_and_not_saved(refusal, settings, message):
    method, *settings = settings.split()
    assert message in refusal("fit", "--config", method, *QUICK, *settings) and not RUN.checkpoint.exists()


@pytest.mark.parametrize("task", [LIGHT, DISCRETE_LIGHT])
def test_a_broken_weight_is_named_and_the_last_good_checkpoint_stays(simrl, refusal, monkeypatch, task):
    def spoil(learner):
        learner.agent.actor.trunk.norm.bias.register_hook(lambda gradient: gradient / 0)

    command = ("fit", "--config", "sac", *QUICK, "--task", task, "--checkpoint_frames=30")
    with before_update(monkeypatch, 34, spoil):
        assert "Not finite by frame 35: agent.actor.trunk.norm.bias" in refusal(*command)
    assert "Continuing from frame 30" in simrl(*command)


def test_an_observation_that_is_not_finite_is_named(refusal):
    class Fading(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Box(0, 1, (8, 8)), gymnasium.spaces.Discrete(2)

        def reset(self, **_):
            return torch.zeros(8, 8).numpy(), {}

        def step(self, action):
            return torch.full((8, 8), torch.nan).numpy(), 0, False, False, {}

    gymnasium.register("Fading-v0", Fading)
    assert "observation is not finite" in refusal("fit", "--config", "sac", *QUICK, "--task", "gym:Fading-v0")


@pytest.mark.parametrize(
    ("membership", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")]
)
def test_a_jobs_memory_limit_counts(tmp_path, membership, file):
    files = {"proc/self/cgroup": f"3:cpu:/\n{membership}\n", f"sys/fs/cgroup/{file}": "1000\n"}
    for name, text in (files | {"sys/fs/cgroup/job/step/memory.max": "max\n"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert available_memory(tmp_path) == 0 < available_memory(tmp_path / "elsewhere")
