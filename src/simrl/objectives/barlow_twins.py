"""SIM's self-supervised loss (Wu et al., 2022)."""

from collections.abc import Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Agent
from simrl.bounds import AtLeastTwo, Count, NonNegative
from simrl.functional import barlow_twins_loss, float_pixels
from simrl.nn import Projector
from simrl.objectives.base import Objective


class BarlowTwins(Objective):
    """L(o, o′) = barlow_twins_loss(h(f(o)), h(f(o′))) with o′ = t(o): equations 1 and 2 of the SIM paper.

    Example:
        >>> objective = BarlowTwins(encoder, encoder.features, RandomOverlay())
        >>> objective(pixels, objective.augment(pixels)).backward()

    Args:
        encoder: f, from (B, C, H, W) pixels in 0–255 to (B, features).
        features: the size of f's output.
        augment: t.
        view: a weak augmentation that `prepare` applies first, so that o and o′ share one crop.
        agent: if `encoder` is this agent's, scoring one of its batches reuses the features that it computed.
        projector: the layer sizes of h.
        redundancy_weight: λ.
    """

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        augment: nn.Module,
        view: nn.Module | None = None,
        agent: Agent | None = None,
        projector: Sequence[Count] = (2048, 4096, 4096),
        redundancy_weight: NonNegative = 3.9e-3,
        lr: NonNegative = 1e-3,
        every: Count = 2,
        batch_size: AtLeastTwo = 128,
    ) -> None:
        super().__init__(lr, every, batch_size)
        self.encoder, self.projector = encoder, Projector(features, projector)
        self.augment, self.view = augment, nn.Identity() if view is None else view
        self.redundancy_weight = redundancy_weight
        self.shares_encoder = agent is not None and agent.encoder is encoder

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor]:
        clean = float_pixels(self.view(batch["pixels"]))
        return clean, self.augment(clean)

    def forward(self, clean: Tensor, augmented: Tensor, clean_features: Tensor | None = None) -> Tensor:
        """The scalar loss of two (B, C, H, W) views. Pass f(o) as `clean_features` if you already have it."""
        if clean_features is None:
            clean_features = self.encoder(clean)
        first, second = self.projector(torch.stack([clean_features, self.encoder(augmented)]))
        return barlow_twins_loss(first, second, self.redundancy_weight)

    def hints(self, batch: TensorDictBase, prepared: tuple[Tensor, ...]) -> dict[str, Tensor]:
        encoded = self.shares_encoder and "encoder_features" in batch and prepared[0] is batch["pixels"]
        return {"clean_features": batch["encoder_features"]} if encoded else {}
