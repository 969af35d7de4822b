"""Atari on the real emulator, and the three noises."""

import sys

import numpy as np
import pytest
import scipy.stats
from PIL import Image
from toys import QUICK

from simrl.config import load_config
from simrl.envs.atari import AtariEnv
from simrl.envs.noise import box_noise, pixel_noise
from simrl.envs.settings import EnvSettings, make_env
from simrl.runs import RunFolder, read_rows

FIRE, RIGHT = 1, 2


def test_a_step_advances_four_frames_and_pools_the_last_two():
    env, twin = AtariEnv("ALE/Breakout"), AtariEnv("ALE/Breakout")
    env.reset(seed=3), twin.reset(seed=3)
    pooled = 0
    for action in [FIRE, RIGHT] * 15:
        before, screens = env.ale.getEpisodeFrameNumber(), []
        for _ in range(4):
            twin.ale.act(twin.ale.getMinimalActionSet()[action])
            screens.append(twin.ale.getScreenRGB())
        frame = env.step(action)[0]
        assert env.ale.getEpisodeFrameNumber() == before + 4 and np.array_equal(frame, np.maximum(*screens[2:]))
        pooled += not np.array_equal(frame, screens[3])
    assert pooled > 5


def test_episodes_start_with_no_ops_outlast_lives_and_are_capped():
    env = AtariEnv("ALE/Breakout")
    assert {env.reset(seed=seed) and env.ale.getEpisodeFrameNumber() for seed in range(200)} == set(range(1, 31))
    while not (outcome := env.step(FIRE))[2]:
        assert not outcome[3]
    assert env.ale.lives() == 0 and env.episode_steps == 4500
    env.episode_steps = 3
    env.reset()
    assert [env.step(0)[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]


def test_sticky_actions_repeat_a_quarter_of_the_frames_and_skip_the_no_ops():
    class Spy:
        def __getattr__(self, name):
            return (lambda button: pressed.append(button) or ale.act(button)) if name == "act" else getattr(ale, name)

    env, pressed = AtariEnv("ALE/Breakout", sticky=True), []
    ale, env.ale = env.ale, Spy()
    env.reset(seed=0)
    assert not pressed
    for step in range(2000):
        env.step(2 + step % 2)
    stale = (np.array(pressed) != np.array(ale.getMinimalActionSet())[2 + np.arange(8000) // 4 % 2]).reshape(-1, 4)
    assert stale.mean(0) == pytest.approx([0.25, 0.25**2, 0.25**3, 0.25**4], abs=0.02)


def test_box_noise():
    random, frame = np.random.default_rng(0), np.full((210, 160, 3), 128, np.uint8)
    changes = np.stack([box_noise(frame, random) for _ in range(300)]).astype(np.int16) - 128
    assert not changes[:, 200:].any() and (frame == 128).all()
    cells = changes[:, :200].reshape(300, 10, 20, 8, 20, 3).transpose(0, 1, 3, 2, 4, 5).reshape(300, 80, -1)
    hit = cells.any(-1)
    assert set(hit.sum(1)) == set(range(3, 13)) and scipy.stats.chisquare(np.bincount(hit.sum(1))[3:]).pvalue > 0.01
    assert scipy.stats.chisquare(hit.sum(0)).pvalue > 0.01
    # Clipping would pile a twentieth of the values on each end.
    wrapped = random.normal(0, 76.5, 2_000_000).astype(int).astype(np.int8)
    shares = [
        np.bincount(values.ravel().astype(int) + 128, minlength=256) / values.size for values in (cells[hit], wrapped)
    ]
    assert shares[0] == pytest.approx(shares[1], abs=4e-4)


def test_pixel_noise():
    frame = np.tile(np.uint8([0, 7, 0]), (400, 400, 1))
    noisy = pixel_noise(frame, np.random.default_rng(0))
    assert (noisy[..., 1] == 7).all() and not frame[..., 0].any()
    for level in (1, 40, 80, 160, 255):
        assert (noisy[..., ::2] >= level).mean() == pytest.approx(scipy.stats.norm.sf(level / 80), abs=0.003)
    assert abs(np.corrcoef(noisy[..., 0].ravel(), noisy[..., 2].ravel())[0, 1]) < 0.01


def test_noise_comes_before_grey_and_the_resize():
    config = load_config(["db"], {"task": "ALE/Breakout"})
    stack = make_env(config.task, config.env, noise="box").reset(seed=4)[0]
    noisy = box_noise(AtariEnv("ALE/Breakout").reset(seed=4)[0], np.random.default_rng(4).spawn(1)[0])
    expected = Image.fromarray(noisy @ np.float32([0.299, 0.587, 0.114])).resize((84, 84), Image.Resampling.BILINEAR)
    assert stack.shape == (4, 84, 84) and np.abs(stack - np.array(expected)).max() < 1.5


@pytest.mark.parametrize("noise", ["box", "pixel"])
@pytest.mark.parametrize("task", ["cartpole-swingup", "ALE/Breakout"])
def test_image_noise_follows_the_seed_and_leaves_the_game_alone(task, noise):
    def play(env):
        env.reset(seed=1)
        stacks, rewards, *_ = zip(
            *(env.step(np.eye(4)[1, -env.action_space.shape[0] :]) for _ in range(3)), strict=True
        )
        return np.array(stacks, int), rewards

    with (
        make_env(task, EnvSettings(64, shadow_size=0)) as clean,
        make_env(task, EnvSettings(64, shadow_size=0), noise=noise) as noisy,
    ):
        (expected, rewards), (seen, noisy_rewards) = play(clean), play(noisy)
        assert np.array_equal(play(noisy)[0], seen) and rewards == noisy_rewards
    assert 0.04 < (seen != expected).mean() < (0.25 if noise == "box" else 0.9)


def test_logged_scores_are_unclipped(simrl):
    simrl(
        "fit",
        "--config",
        "ppo",
        *QUICK,
        "--task",
        "ALE/Gopher",
        "--agent.rollout_steps=200",
        "--frames",
        8000,
        "--warmup.steps=2k",
    )
    scores = [float(row["episode_return"]) for row in read_rows(RunFolder("run").metrics) if row["episode_return"]]
    assert RunFolder("run").read_config()["reward"]["clip"] == 1
    # Gopher scores in twenties, and a row is the mean of one or two episodes.
    assert max(scores) >= 100 and all(score % 10 == 0 for score in scores)
    assert Image.open(RunFolder("run").picture).height > 0


def test_sim_plays_atari_in_colour(simrl):
    simrl("fit", "--config", "sim", *QUICK, "--task", "ALE/Pong", "--frames", 100, "--eval.clips=false")
    assert float(read_rows(RunFolder("run").metrics)[-1]["loss/barlow"]) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task ALE/Brekout", "Did you mean 'ALE/Breakout'?"),
        ("--task ALE/Combat", "no one-player mode"),
        ("--task ALE/Pong --eval.modes=color_synth", "has only the mode train"),
        ("--task maze --noise sticky", "is for Atari games"),
        ("--task maze --noise boxes", "'none', 'box', 'pixel' or 'sticky'"),
        ("--task mase", "Did you mean 'maze'?"),
        ("--task maze --bonuses.db=null", "no reward to learn from"),
        ("--task maze --agent.minibatches=11", "too short for 11 minibatches"),
        ("--task maze --env.render_size=8", "too few for the kernels"),
        ("--task maze --agent.hidden=1e12", "too large for this machine's memory"),
    ],
)
def test_a_mistake_is_named(refusal, arguments, message):
    assert message in refusal("fit", "--config", "db", *QUICK, *arguments.split())


def test_the_missing_extra_names_its_install_command(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py.roms", None)
    assert "pip install ale-py" in refusal("fit", "--config", "db", "--task", "ALE/Pong")
