from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from tensordict import TensorDict
from torchrl.collectors import Collector
from torchrl.envs import SerialEnv
from toys import LIGHT, Numbered

from simrl.config import load_config
from simrl.data import FrameReplay
from simrl.envs.frames import StackedFrames, UnitActions
from simrl.envs.pixel_env import PixelEnv
from simrl.training.loop import Training


def collect(lengths, steps, envs=1, stack=3):
    """(envs, steps) of what an agent saw, through a real collector."""
    makers = [
        lambda index=index: PixelEnv(
            StackedFrames(UnitActions(Numbered(lengths[index:] + lengths, 10_000 * index)), stack)
        )
        for index in range(envs)
    ]
    env = SerialEnv(envs, makers)
    return next(iter(Collector(env, env.rand_action, frames_per_batch=envs * steps, trust_policy=True)))


def check_against(seen, replay, n_step, draws=400):
    """Checks each distinct sample, and gives the (env, step) places that were sampled."""
    places = {
        reward: divmod(index, seen.shape[1]) for index, reward in enumerate(seen["next", "reward"].flatten().tolist())
    }
    batch = replay.sample(draws, n_step)
    rows = {places[reward]: row for row, reward in enumerate(batch["next", "reward"][:, 0].tolist())}
    for (env, step), row in rows.items():
        sample, span = batch[row], seen[env, step : step + n_step]
        ends = span["next", "done"][:, 0].tolist()
        span = span[: ends.index(True) + 1] if True in ends else span
        assert sample["steps"] == len(span)
        assert torch.equal(sample["pixels"], span["pixels"][0]) and torch.equal(sample["action"], span["action"][0])
        assert sample["next", "reward"].tolist() == span["next", "reward"][:, 0].tolist() + [0] * (n_step - len(span))
        for key in ("pixels", "done", "terminated"):
            assert torch.equal(sample["next", key], span["next", key][-1])
    return set(rows)


@given(
    lengths=st.lists(st.integers(1, 9), min_size=1, max_size=4),
    capacity=st.integers(1, 40),
    envs=st.integers(1, 3),
    stack=st.integers(1, 4),
    n_step=st.integers(1, 4),
    on_disk=st.booleans(),
)
def test_samples_equal_what_the_agent_saw_across_resets_wraps_and_reloads(
    lengths, capacity, envs, stack, n_step, on_disk
):
    seen = collect(lengths, 30, envs, stack)
    with TemporaryDirectory() as folder:
        state = None
        for end in (10, 20, 30):
            replay = FrameReplay(
                capacity, (3 * stack, 2, 2), 2, stack, envs, Path(folder, f"map{end}") if on_disk else None
            )
            if state:
                replay.load(Path(folder), state)
                check_against(seen[:, : end - 10], replay, n_step)
            replay.extend(seen[:, end - 10 : end])
            sampled = check_against(seen[:, :end], replay, n_step)
            assert sampled == {(env, step) for env in range(envs) for step in range(end - len(replay) // envs, end)}
            state = replay.save(Path(folder))
            replay.prune(Path(folder))


def test_the_whole_capacity_is_kept_and_sampled_uniformly():
    replay = FrameReplay(200, (9, 2, 2), 2)
    replay.extend(collect([50, 73], 530)[0])
    counts = Counter(replay.sample(40_000, n_step=3)["next", "reward"][:, 0].tolist())
    assert len(replay) == len(counts) == 200
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_favouring_the_recent_raises_the_chance_linearly():
    replay = FrameReplay(50, (9, 2, 2), 2, favour_recent=True)
    replay.extend(collect([73], 130)[0])
    _, counts = replay.sample(50_000)["next", "reward"].unique(return_counts=True)
    assert chisquare(counts, 20 * (2 * torch.arange(50) + 1)).pvalue > 0.01


def test_a_run_passes_that_setting_to_its_replay():
    with Training(load_config(["sac", "debug"], {"task": LIGHT, "replay.favour_recent": True})) as training:
        assert training._replay(10).favour_recent


def test_no_transition_crosses_an_automatic_reset():
    replay = FrameReplay(100, (9, 2, 2), 2)
    replay.extend(collect([3], 30)[0])
    batch = replay.sample(300, n_step=2)
    # An episode shows 4 numbers, so frames of one episode have the same (number − 1) // 4.
    episodes = (torch.cat([batch["pixels"], batch["next", "pixels"]], 1)[:, ::3, 0, 0] - 1) // 4
    assert (episodes == episodes[:, :1]).all() and len(episodes.unique()) == 10


def test_a_reset_without_an_ending_starts_a_new_episode():
    seen = collect([100], 20)
    seen = torch.cat([seen[:, :5], seen[:, 12:]], 1)
    replay = FrameReplay(100, (9, 2, 2), 2)
    replay.extend(seen)
    assert len(check_against(seen, replay, 1)) == 13
    batch = replay.sample(200, n_step=3)
    assert set(batch["steps"][batch["next", "reward"][:, 0] == seen[0, 4]["next", "reward"]].tolist()) == {1}


def test_a_transition_takes_at_most_31_kb_and_memory_stays_flat():
    replay = FrameReplay(500, (9, 100, 100), 6)
    assert replay.nbytes / 500 <= 31_000
    pixels = torch.zeros(1, 9, 100, 100, dtype=torch.uint8)
    memory = []
    for step in range(5000):
        over = torch.tensor([[step % 125 == 124]])
        following = torch.cat([pixels[:, 3:], torch.full_like(pixels[:, :3], step % 256)], 1)
        after = {"pixels": following, "reward": torch.ones(1, 1), "done": over, "terminated": over}
        replay.extend(TensorDict({"pixels": pixels, "action": torch.zeros(1, 6), "next": after}, batch_size=[1]))
        pixels = torch.zeros_like(pixels) if over else following
        if step % 1000 == 999:
            memory.append(psutil.Process().memory_info().rss)
    assert len(replay) == 500 and memory[-1] - memory[0] < 5e6


def test_a_save_writes_only_what_is_new(tmp_path):
    seen, replay = collect([50], 60)[0], FrameReplay(100, (9, 2, 2), 2)
    for part in (seen[:40], seen[40:]):
        replay.extend(part)
        replay.save(tmp_path)
    assert sorted(file.name for file in (tmp_path / "frames").iterdir()) == ["0-41.pt", "41-62.pt"]


def test_misuse_is_named():
    replay = FrameReplay(10, (9, 2, 2), 2)
    with pytest.raises(ValueError, match="empty"):
        replay.sample(1)
    with pytest.raises(ValueError, match="from 1 environment"):
        replay.extend(collect([5], 2, envs=2))


def test_the_first_step_of_a_longer_sample():
    seen, replay = collect([7], 20)[0], FrameReplay(100, (9, 2, 2), 2)
    replay.extend(seen)
    batch = replay.sample(50, n_step=3, first_step=True)
    origins = seen[(batch["next", "reward"][:, :1] == seen["next", "reward"].T).int().argmax(1)]
    assert (batch["first_step"] == origins.select(*batch["first_step"].keys(True, True))).all()
    assert len(batch["first_step"].keys(True, True)) == 6
