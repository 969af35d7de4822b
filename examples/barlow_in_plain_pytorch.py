"""Teaches an encoder to ignore overlays, in a plain PyTorch loop with no agent, Lightning or simulator."""

import torch

from simrl.augment import RandomOverlay
from simrl.nn import Encoder
from simrl.objectives import BarlowTwins


def squares(count: int) -> torch.Tensor:
    """(count, 3, 32, 32) images of a white square at a random place."""
    rows, columns = ((torch.arange(32) - torch.randint(4, 28, (count, 1))).abs() < 4 for _ in range(2))
    return 255 * (rows[:, None, :, None] & columns[:, None, None, :]).expand(-1, 3, -1, -1).to(torch.uint8)


torch.manual_seed(0)
encoder = Encoder(input_shape=(3, 32, 32), filters=(16, 16), strides=(2, 2))
objective = BarlowTwins(encoder, encoder.features, augment=RandomOverlay(), projector=(64, 32))
optimizer = torch.optim.Adam(objective.parameters(), lr=1e-3)

for step in range(101):
    pixels = squares(64)
    loss = objective(pixels, objective.augment(pixels))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 25 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
