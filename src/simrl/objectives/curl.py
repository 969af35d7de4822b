"""CURL's contrastive loss (Srinivas et al., 2020)."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import SAC
from simrl.bounds import AtLeastTwo, Count, NonNegative
from simrl.functional import bilinear_info_nce, float_pixels
from simrl.objectives.base import Objective


class CURL(Objective):
    """Bilinear InfoNCE between two views of each observation.

    The anchor goes through the agent's encoder and its critic's trunk, and the key through their targets.

    Args:
        agent: whose networks these are.
        view: the augmentation, drawn apart for anchor and key.
    """

    def __init__(
        self, agent: SAC, view: nn.Module, lr: NonNegative = 1e-3, every: Count = 1, batch_size: AtLeastTwo = 128
    ) -> None:
        super().__init__(lr, every, batch_size)
        self.view = view
        self.online = nn.Sequential(agent.encoder, agent.critic.trunk)
        self.target = nn.Sequential(agent.target_encoder, agent.target_critic.trunk)
        width = agent.critic.trunk.linear.out_features
        self.weight = nn.Parameter(torch.rand(width, width))

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor]:
        return float_pixels(self.view(batch["pixels"])), float_pixels(self.view(batch["pixels"]))

    def forward(self, anchor: Tensor, key: Tensor) -> Tensor:
        """The scalar loss of two (B, C, H, W) views."""
        return bilinear_info_nce(self.online(anchor), self.target(key), self.weight)
