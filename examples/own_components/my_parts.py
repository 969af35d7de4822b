"""An augmentation and an objective of your own. `experiment.yaml` plugs them in."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.objectives import Objective


class RandomInvert(nn.Module):
    """Turns some stacks into their negatives. Any module from (B, C, H, W) pixels in 0–255 to the same will do."""

    def __init__(self, probability: float = 0.5) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, pixels: Tensor) -> Tensor:
        inverted = torch.rand(len(pixels), 1, 1, 1, device=pixels.device) < self.probability
        return torch.where(inverted, 255 - pixels, pixels)


class RewardPrediction(Objective):
    """Trains the encoder to predict the reward. simrl fills in `encoder`, `features` and `view` by their names."""

    def __init__(self, encoder: nn.Module, features: int, view: nn.Module, lr: float = 1e-4) -> None:
        super().__init__(lr=lr, every=2, batch_size=32)
        self.encoder, self.view, self.head = encoder, view, nn.Linear(features, 1)

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor]:
        return self.view(batch["next", "pixels"]).float(), batch["next", "reward"]

    def forward(self, pixels: Tensor, reward: Tensor) -> Tensor:
        return nn.functional.mse_loss(self.head(self.encoder(pixels)), reward)
