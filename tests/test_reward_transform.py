import pytest
import torch
from tensordict import TensorDict
from torch import nn
from torchrl.data import LazyTensorStorage, ReplayBuffer
from toys import jiggle

from simrl.augment import RandomConvolution
from simrl.bonuses import Bonus, LearningProgress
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
