import pytest
import torch
from tensordict import TensorDict
from torch import nn
from torchrl.data import LazyTensorStorage, ReplayBuffer
from torchrl.envs import TransformedEnv, check_env_specs
from toys import jiggle

from simrl.augment import RandomConvolution
from simrl.bonuses import Bonus, LearningProgress
from simrl.envs.pixel_env import PixelEnv
from simrl.envs.settings import make_env, make_envs
from simrl.errors import UserError
from simrl.objectives import BarlowTwins
from simrl.transforms import IntrinsicReward


class Brightness(Bonus):
    def forward(self, batch):
        return batch["pixels"].float().mean((1, 2, 3))


def transitions(count=16):
    pixels = torch.randint(256, (count, 3, 8, 8), dtype=torch.uint8)
    return TensorDict({"pixels": pixels, "next": {"reward": torch.ones(count, 1)}}, batch_size=[count])


@pytest.fixture
def objective():
    encoder = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Flatten())
    return BarlowTwins(encoder, 144, RandomConvolution(), projector=(8, 8))


def test_bonuses_add_up_with_their_weights(objective):
    transform = IntrinsicReward({"progress": LearningProgress(objective, weight=2), "bright": Brightness(0.5)})
    jiggle(objective, 0.1)
    batch = transitions()
    result = transform(batch)
    progress = result["bonus", "progress"]
    assert progress[0] != 0 and (progress == progress[0]).all()
    expected = 1 + 2 * progress + 0.5 * batch["pixels"].float().mean((1, 2, 3))
    torch.testing.assert_close(result["next", "reward"], expected[:, None])
    assert not result["next", "reward"].requires_grad
    assert (batch["next", "reward"] == 1).all() and "bonus" not in batch


def test_a_torchrl_buffer_keeps_its_stored_rewards(objective):
    storage = LazyTensorStorage(16)
    buffer = ReplayBuffer(storage=storage, batch_size=8, transform=IntrinsicReward({"p": LearningProgress(objective)}))
    buffer.extend(transitions())
    for read in (buffer.sample, lambda: buffer[:]):
        jiggle(objective, 0.1)
        assert buffer[3]["next", "reward"] == 1
        assert (read()["next", "reward"] != 1).all()
    assert (storage[:]["next", "reward"] == 1).all()


def test_progress_is_measured_since_the_last_call_and_changes_no_statistics(objective):
    bonus, batch = LearningProgress(objective), transitions()
    jiggle(objective, 0.1)
    statistics = {name: buffer.clone() for name, buffer in objective.named_buffers()}
    assert bonus(batch) != 0
    assert bonus(batch) == 0
    assert statistics and all(torch.equal(buffer, statistics[name]) for name, buffer in objective.named_buffers())


def test_progress_works_in_and_out_of_autocast(objective):
    bonus, batch = LearningProgress(objective), transitions()
    with torch.autocast("cpu", torch.bfloat16):
        assert bonus(batch) == 0
    assert bonus(batch).abs() < 0.05 and bonus(batch) == 0


class Given(Bonus):
    def forward(self, batch):
        return batch["given"]


def given(values, reward=1.0):
    values = torch.tensor(values)
    return TensorDict({"given": values, "next": {"reward": torch.full((*values.shape, 1), reward)}}, values.shape)


def test_normalising_discounts_along_time_in_each_environment():
    transform = IntrinsicReward({"b": Given(weight=3, normalize=True, discount=0.5)}, extrinsic=0)
    first = transform.along(given([[4.0, 0, 0], [0, 0, 8]]))
    sums = [4.0, 2, 1, 0, 0, 8]
    torch.testing.assert_close(
        first["next", "reward"][..., 0], 3 * first["given"] / torch.tensor(sums).std(correction=0)
    )
    second = transform.along(given([[1.0], [0]]))
    assert second["added", "b"][0].item() == pytest.approx(3 / torch.tensor([*sums, 1.5, 4]).std(correction=0).item())
    assert torch.equal(second["bonus", "b"], second["given"])


def test_a_replays_batches_are_normalised_by_their_root_mean_square():
    transform = IntrinsicReward({"b": Given(normalize=True)}, extrinsic=2, clip=0.5)
    assert transform(given([0.0, 0], reward=-7))["next", "reward"].tolist() == [[-1], [-1]]
    assert transform(given([6.0, 8], reward=7))["next", "reward"][:, 0].tolist() == pytest.approx(
        [1 + 6 / 5, 1 + 8 / 5]
    )


def test_centring_takes_away_the_rollouts_mean():
    result = IntrinsicReward({"b": Given(centre=True)}).along(given([[1.0, 2], [3, 6]]))
    assert result["next", "reward"][..., 0].tolist() == [[-1, 0], [1, 4]]


@pytest.mark.parametrize("copies", [None, 3])
def test_it_works_on_a_transformed_env(copies, objective):
    def base():
        return PixelEnv(make_env("maze"), 0, copies and make_envs("maze", copies))

    env = TransformedEnv(base(), IntrinsicReward({"bright": Brightness(0.5), "scaled": Brightness(0, normalize=True)}))
    check_env_specs(env)
    steps = env.rollout(5)
    brightness = steps["pixels"].float().mean((-3, -2, -1))
    torch.testing.assert_close(steps["next", "bonus", "bright"], brightness)
    torch.testing.assert_close(steps["next", "reward"][..., 0], 0.5 * brightness)
    with pytest.raises(UserError, match="whole batches"):
        TransformedEnv(base(), IntrinsicReward({"progress": LearningProgress(objective)})).rollout(1)
