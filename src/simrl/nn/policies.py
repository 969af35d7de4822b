"""Policies of (B, features). The two actors share one interface, so that one SAC serves both kinds of action."""

import torch
from torch import Tensor, nn
from torch.distributions import Distribution, Independent, Normal, OneHotCategorical
from torch.nn.functional import one_hot

from simrl.functional import full_precision, squashed_gaussian
from simrl.nn.dense import unit_norm_linear
from simrl.nn.heads import Head, Trunk

LOG_STD_MIN, LOG_STD_MAX = -10.0, 2.0


class GaussianActor(nn.Module):
    """A tanh-squashed Gaussian over actions in [−1, 1]ᴬ, with log σ squashed by tanh into [−10, 2]."""

    def __init__(
        self, features: int, actions: int, trunk: int = 100, hidden: int = 1024, layer_norm: bool = False
    ) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(features, trunk), Head(trunk, 2 * actions, hidden, layer_norm)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """A reparameterised (B, A) action and its (B,) log density."""
        mean, spread = self.head(self.trunk(features)).chunk(2, -1)
        log_std = LOG_STD_MIN + (LOG_STD_MAX - LOG_STD_MIN) * (spread.tanh() + 1) / 2
        return squashed_gaussian(mean, log_std, torch.randn_like(mean))

    def act(self, features: Tensor, explore: bool) -> Tensor:
        """A (B, A) action: a sample when exploring, else the squashed mean."""
        return self(features)[0] if explore else self.head(self.trunk(features)).chunk(2, -1)[0].tanh()


class CategoricalActor(nn.Module):
    """A softmax over A actions, which it gives one-hot."""

    def __init__(
        self, features: int, actions: int, trunk: int = 100, hidden: int = 1024, layer_norm: bool = False
    ) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(features, trunk), Head(trunk, actions, hidden, layer_norm)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The expectations of what `GaussianActor` samples: the (B, A) probabilities π and (B,) Σ π log π."""
        log_probabilities = self.head(self.trunk(features)).log_softmax(-1)
        probabilities = log_probabilities.exp()
        return probabilities, (probabilities * log_probabilities).sum(-1)

    def act(self, features: Tensor, explore: bool) -> Tensor:
        """A (B, A) one-hot action: a sample when exploring, else the likeliest."""
        probabilities, _ = self(features)
        choice = probabilities.multinomial(1)[:, 0] if explore else probabilities.argmax(-1)
        return one_hot(choice, probabilities.shape[-1]).to(probabilities.dtype)


class PolicyAndValue(nn.Module):
    """Two ReLU layers that a policy and a value share. As in `Head`, autocast does not reach the outputs.

    The policy is a softmax over one-hot actions or a Gaussian with a learned σ, which starts at 1 in every state.
    """

    def __init__(self, features: int, actions: int, discrete: bool, hidden: int = 512) -> None:
        super().__init__()
        layers = [unit_norm_linear(features, hidden), nn.ReLU(True), unit_norm_linear(hidden, hidden), nn.ReLU(True)]
        self.shared = nn.Sequential(*layers)
        self.policy, self.value = unit_norm_linear(hidden, actions), unit_norm_linear(hidden, 1)
        self.log_std = None if discrete else nn.Parameter(torch.zeros(actions))

    def forward(self, features: Tensor) -> tuple[Distribution, Tensor]:
        """A distribution over (B, A) actions, and (B,) values."""
        with full_precision(self.shared(features.to(self.value.weight.dtype))) as (hidden,):
            outputs, value = self.policy(hidden), self.value(hidden)[:, 0]
            if self.log_std is None:
                return OneHotCategorical(logits=outputs, validate_args=False), value
            return Independent(Normal(outputs, self.log_std.exp(), validate_args=False), 1, validate_args=False), value
