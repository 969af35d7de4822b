"""dm_control from pixels, and its renderer."""

import os
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from torchrl.envs import GymWrapper, check_env_specs

from simrl.data import FrameReplay
from simrl.envs.control import ControlEnv
from simrl.envs.gl import egl_device_for_cuda, load_suite
from simrl.envs.pixel_env import PixelEnv
from simrl.envs.pool import EnvPool
from simrl.envs.settings import EnvSettings, episode_seed, make_env
from simrl.functional import n_step_target

SMALL = EnvSettings(render_size=16, shadow_size=0)


@pytest.mark.parametrize(
    ("task", "repeat"), [("finger-spin", 2), ("cartpole_swingup", 8), ("walker-walk", 4), ("ball_in_cup-catch", 4)]
)
def test_a_step_is_stock_dm_controls_repeated_with_one_render(task, repeat, monkeypatch):
    with ControlEnv(task, size=100) as env:
        env.reset(seed=3)
        stock = load_suite().load(env.domain, task.replace("_", "-").split("-")[-1])
        stock.task.random.seed(np.random.default_rng(3).integers(2**32))
        stock.reset()
        import mujoco

        renders, render = [], mujoco.mjr_render
        monkeypatch.setattr(mujoco, "mjr_render", lambda *arguments: renders.append(render(*arguments)))
        action = np.full(env.action_space.shape, 0.5)
        frame, reward, *_ = env.step(action)
        assert env.action_repeat == repeat and len(renders) == 1
        assert reward == sum(stock.step(action).reward for _ in range(repeat))
        assert np.array_equal(frame, stock.physics.render(100, 100, camera_id=0))


def test_frame_1000_is_truncated_and_its_target_bootstraps():
    env = PixelEnv(make_env("cartpole-swingup", SMALL), seed=0)
    episode = env.rollout(500)
    assert len(episode) == 125 and episode["next", "truncated"][-1] and not episode["next", "terminated"].any()
    assert torch.equal(episode["pixels"][0], episode["pixels"][0, :3].repeat(3, 1, 1))
    replay = FrameReplay(10, (9, 16, 16), 1)
    replay.extend(episode[-1:])
    batch = replay.sample(1, n_step=3)
    after = batch["next"]
    target = n_step_target(after["reward"], batch["steps"], after["terminated"][:, 0], torch.tensor([100.0]), 0.99)
    assert after["done"] and target.item() == pytest.approx(episode["next", "reward"][-1].item() + 99)


def test_evaluation_and_training_share_no_episode_seed():
    training, evaluation = ({episode_seed(0, i, flag) for i in range(1000)} for flag in (False, True))
    assert len(training | evaluation) == 2000 and max(evaluation) < 2**31


@pytest.mark.parametrize("mode", ["train", "color_synth+video_synth+rotate_hard+shift_easy"])
def test_the_checkers_of_gymnasium_and_torchrl_pass(mode):
    make = partial(gymnasium.make, "simrl.envs.registry:simrl/walker-walk-v0", mode=mode, size=16, shadow_size=0)
    with make() as env:
        check_env(env.unwrapped)
        check_env_specs(GymWrapper(env))
    check_env_specs(PixelEnv(make_env("walker-walk", SMALL, mode)))


def test_workers_started_after_the_parent_has_rendered_still_render():
    make = partial(make_env, "cartpole-swingup", SMALL)
    with make() as env, EnvPool(2, workers=2) as pool:
        expected = [env.reset(seed=seed)[0] for seed in (4, 5)]
        pool.open(make)
        assert np.array_equal(pool.reset(np.arange(2), [4, 5]), expected) and np.std(expected) > 10


@pytest.mark.skipif(torch.cuda.is_available(), reason="only software rendering survives a fork")
@pytest.mark.parametrize(("threads", "outcome"), [({}, "rendered True"), ({"LP_NUM_THREADS": "2"}, "with 'spawn'")])
def test_gymnasiums_forked_workers_render_or_say_why_not(threads, outcome):
    script = """if True:
        import gymnasium
        name = "simrl.envs.registry:simrl/cartpole-swingup-v0"
        frame, _ = gymnasium.make(name).reset(seed=0)
        workers = gymnasium.make_vec(name, 2, "async", vector_kwargs={"context": "fork"})
        print("rendered", (workers.reset(seed=0)[0][0] == frame).all())
        workers.close()
    """
    result = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | threads, capture_output=True, text=True, timeout=120
    )
    assert outcome in result.stdout + result.stderr


def test_rendering_takes_the_gpu_that_cuda_calls_0():
    # With CUDA_VISIBLE_DEVICES=2,1 on four GPUs, EGL still lists them all, and a software device.
    assert egl_device_for_cuda([None, 1, 0, None, None]) == 2
    assert egl_device_for_cuda([None]) is None


def run_simrl(*arguments, **environment):
    clean = {k: v for k, v in os.environ.items() if k not in ("MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY")}
    command = [sys.executable, "-m", "simrl", *arguments]
    return subprocess.run(command, env=clean | environment, capture_output=True, text=True)


def test_doctor_chooses_a_backend_and_names_the_real_renderer():
    result = run_simrl("doctor")
    with ControlEnv("cartpole-swingup") as env:
        renderer = env.scene.renderer()
    assert result.returncode == 0 and result.stderr == ""
    assert f"{renderer}: {'software' if 'llvmpipe' in renderer else 'GPU'}" in result.stdout
    assert float(result.stdout.split("Rendering")[1].split()[0]) > 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems come with OpenGL")
@pytest.mark.parametrize("environment", [{}, {"MUJOCO_GL": "egl"}, {"MUJOCO_GL": "vulkan"}, {"MUJOCO_GL": "glfw"}])
def test_a_missing_gl_library_gives_the_fix(tmp_path, environment):
    # The loader finds these first, and fails on them as it would on none.
    for name in ("libEGL.so", "libEGL.so.1", "libOSMesa.so.6", "libOSMesa.so.8"):
        (tmp_path / name).touch()
    fit = ("fit", "--config", "sac", "--config", "debug", "--task", "walker-walk", "--run_dir", "run")
    result = run_simrl(*fit, LD_LIBRARY_PATH=str(tmp_path), **environment)
    assert result.returncode == 2 and "apt-get install libegl1" in result.stderr, result.stderr
    assert len(result.stderr.splitlines()) <= 3 and not (tmp_path / "run").exists(), result.stderr
