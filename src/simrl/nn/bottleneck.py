"""The networks of Dynamic Bottleneck (Bai et al., 2021). They take features, so any encoder can stand before them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from simrl.functional import bilinear_info_nce, full_precision, gaussian_log_likelihood, kl_to_standard_normal
from simrl.nn.dense import ResidualNetwork, glorot
from simrl.nn.ema import frozen_copy

# The authors' start: softplus(1).
INITIAL_STD = 1.3133


class GaussianCode(NamedTuple):
    """A diagonal Gaussian with a (B, D) mean and deviation."""

    mean: Tensor
    std: Tensor

    @classmethod
    def from_outputs(cls, outputs: Tensor) -> "GaussianCode":
        """The halves of (B, 2D) outputs are μ, and σ through a softplus, at least 1e-3."""
        with full_precision(outputs) as (precise,):
            mean, spread = precise.chunk(2, -1)
            return cls(mean, softplus(spread).clamp(min=1e-3))

    def sample(self) -> Tensor:
        """(B, D), reparameterised."""
        return self.mean + self.std * torch.randn_like(self.mean)

    def kl(self) -> Tensor:
        """(B,) divergences from N(0, I)."""
        return kl_to_standard_normal(self.mean, self.std)


class Posterior(nn.Module):
    """g(z | s, a): (B, features) and (B, actions), one-hot or continuous, to a `GaussianCode` of (B, latent)."""

    def __init__(self, features: int, actions: int, latent: int = 128, hidden: int = 256) -> None:
        super().__init__()
        self.network = ResidualNetwork(features, hidden, blocks=2, outputs=2 * latent, joined=actions)

    def forward(self, features: Tensor, action: Tensor) -> GaussianCode:
        return GaussianCode.from_outputs(self.network(features, action))


class PredictionHead(nn.Module):
    """q(s′ | z): (B, latent) to a `GaussianCode` of (B, features), with one learned σ of at least 0.1."""

    def __init__(self, latent: int, features: int, hidden: int = 256, initial_std: float = INITIAL_STD) -> None:
        super().__init__()
        self.mean = nn.Sequential(
            ResidualNetwork(latent, hidden, blocks=2), ResidualNetwork(hidden, features, blocks=1)
        )
        self.spread = nn.Parameter(torch.tensor(math.log(math.expm1(initial_std))))

    def forward(self, code: Tensor) -> GaussianCode:
        with full_precision(self.mean(code)) as (mean,):
            return GaussianCode(mean, softplus(self.spread).clamp(min=0.1))


class ProjectionHead(nn.Sequential):
    """Linear, LayerNorm, ReLU, Linear, LayerNorm: (B, features) to (B, size)."""

    def __init__(self, features: int, size: int = 128, hidden: int = 256) -> None:
        first, second = glorot(nn.Linear(features, hidden)), glorot(nn.Linear(hidden, size))
        super().__init__(first, nn.LayerNorm(hidden), nn.ReLU(inplace=True), second, nn.LayerNorm(size))


class Bounds(NamedTuple):
    """The slides' three bounds on mutual information, each a scalar mean over the batch."""

    upper: Tensor
    predictive: Tensor
    contrastive: Tensor


class Bottleneck(nn.Module):
    """The posterior, the prediction head, both projections and the bilinear score.

    After a step, `move_towards(momentum_projection, projection, rate)`, as for the encoder of the next features.

    Args:
        features: the size of s and s′.
        actions: the size of a.
        latent: the size of z and of the projections.
        initial_std: the prediction's σ at the start. While it is above the features' own deviation, nothing is worth
            its KL and z stays empty, so a short run needs a smaller one.
        project_sample: project a sample of the prediction, as the authors' code does, not its mean as their slides do.
    """

    def __init__(
        self,
        features: int,
        actions: int,
        latent: int = 128,
        hidden: int = 256,
        initial_std: float = INITIAL_STD,
        project_sample: bool = False,
    ) -> None:
        super().__init__()
        self.posterior = Posterior(features, actions, latent, hidden)
        self.prediction = PredictionHead(latent, features, hidden, initial_std)
        self.projection = ProjectionHead(features, latent, hidden)
        self.momentum_projection = frozen_copy(self.projection)
        self.score = nn.Parameter(torch.rand(latent, latent))
        self.project_sample = project_sample

    def forward(self, features: Tensor, action: Tensor, next_features: Tensor) -> Bounds:
        """For (B, features) s, (B, actions) a and (B, features) s′, which takes no gradient, with z ~ g(z | s, a):

        I_upper = KL(g(z | s, a) ‖ N(0, I))
        I_pred = log q(s′ | z)
        I_nce = log [exp h(z, s′) / Σⱼ exp h(z, s′ⱼ)], with h(z, s′) = f(q̄(z))ᵀ W f̄(s′) and j over the batch
        """
        code, next_features = self.posterior(features, action), next_features.detach()
        predicted = self.prediction(code.sample())
        anchors = self.projection(predicted.sample() if self.project_sample else predicted.mean)
        return Bounds(
            upper=code.kl().mean(),
            predictive=gaussian_log_likelihood(next_features, *predicted).mean(),
            contrastive=-bilinear_info_nce(anchors, self.momentum_projection(next_features), self.score),
        )
