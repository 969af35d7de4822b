"""Adds SIM's reward to the batches of an ordinary TorchRL replay buffer."""

import torch
from tensordict import TensorDict
from torchrl.data import LazyTensorStorage, ReplayBuffer

from simrl.augment import RandomOverlay
from simrl.bonuses import LearningProgress
from simrl.nn import Encoder
from simrl.objectives import BarlowTwins
from simrl.transforms import IntrinsicReward

torch.manual_seed(0)
encoder = Encoder(input_shape=(3, 32, 32), filters=(16, 16), strides=(2, 2))
objective = BarlowTwins(encoder, encoder.features, augment=RandomOverlay(), projector=(64, 32))
optimizer = torch.optim.Adam(objective.parameters(), lr=1e-3)

reward = IntrinsicReward({"progress": LearningProgress(objective, weight=0.1)})
buffer = ReplayBuffer(storage=LazyTensorStorage(256), batch_size=64, transform=reward)
pixels = torch.randint(256, (256, 3, 32, 32), dtype=torch.uint8)
buffer.extend(TensorDict({"pixels": pixels, "next": {"reward": torch.ones(256, 1)}}, batch_size=[256]))

for step in range(5):
    # Sample once per update: the bonus is the progress since the last batch.
    batch = buffer.sample()
    print(f"step {step}: reward {batch['next', 'reward'].mean():.5f}")
    # Your agent's update on `batch` goes here.
    optimizer.zero_grad()
    objective(*objective.prepare(batch)).backward()
    optimizer.step()
