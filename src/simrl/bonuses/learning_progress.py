"""SIM's intrinsic reward (Wu et al., 2022)."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn
from torch.func import functional_call

from simrl.bonuses.base import Bonus
from simrl.bounds import AtLeastTwo
from simrl.functional.ranks import share
from simrl.nn import Projector
from simrl.objectives import Objective


class LearningProgress(Bonus):
    """R = (L(o, o′; θₜ₋₁) − L(o, o′; θₜ)) / L(o, o′; θₜ₋₁): equation 4 of the SIM paper, one scalar for the batch.

    θₜ are the objective's weights now and θₜ₋₁ those at the previous call, so call it once per update. Both score
    the same views of the same batch. Unchanged weights give exactly 0, and no running statistic changes.

    Args:
        objective: the loss L.
        weight: μ of equation 3. The paper gives no value.
        samples: score only this many samples of the batch, to save time.
    """

    per_transition = False

    def __init__(
        self, objective: Objective, weight: float = 0.1, samples: AtLeastTwo | None = None, normalize: bool = False
    ) -> None:
        super().__init__(weight, normalize)
        self.samples = samples
        self.remembered = _RememberedWeights(objective)

    @torch.no_grad()
    def forward(self, batch: TensorDictBase) -> Tensor:
        objective = self.remembered.network
        if self.samples is not None and share(self.samples) < len(batch):
            # Features of a larger batch can round differently, and then unchanged weights would not give 0.
            batch = batch.exclude("encoder_features")[: share(self.samples)]
        views = objective.prepare(batch)
        # An objective that samples, as Dynamic Bottleneck does, must draw the same for both.
        with torch.random.fork_rng([views[0].device] if views[0].is_cuda else []):
            before = self.remembered(*views)
        self.remembered.catch_up()
        now = self.remembered(*views, **objective.hints(batch, views))
        return torch.where(before == 0, 0, (before - now) / before.abs())

    def along(self, steps: TensorDictBase) -> Tensor:
        """The progress since the last rollout, on a random batch of this one."""
        return self(steps[torch.randperm(len(steps))[: share(self.samples or self.remembered.network.batch_size)]])


class _RememberedWeights(nn.Module):
    """Calls a network with the weights that it had at the last `catch_up`."""

    network: Objective

    def __init__(self, network: Objective) -> None:
        super().__init__()
        # Not a submodule: its owner saves, moves and trains it.
        object.__setattr__(self, "network", network)
        self.names = list(self._live())
        for index, tensor in enumerate(self._live().values()):
            self.register_buffer(str(index), tensor.detach().clone())
        # Once, because looking for a weight with two names at every call is slow beside a small network.
        named = [*network.named_parameters(remove_duplicate=False), *network.named_buffers(remove_duplicate=False)]
        self.tied = len(named) > len(self.names)
        projectors = [(name, part) for name, part in network.named_modules() if isinstance(part, Projector)]
        self.projections = {
            key for name, part in projectors for key, _ in part.linears.named_parameters(f"{name}.linears")
        }

    def forward(self, *arguments: Tensor, **keywords: Tensor) -> Tensor:
        weights = dict(zip(self.names, self.buffers(recurse=False), strict=True))
        weights |= {
            name: weights[name].to(self._dtype(name, self.network.get_parameter(name))) for name in self.projections
        }
        return functional_call(self.network, weights, arguments, keywords, tie_weights=self.tied)

    def catch_up(self) -> None:
        for index, (name, live) in enumerate(self._live().items()):
            if (kept := self.get_buffer(str(index))).dtype != (dtype := self._dtype(name, live)):
                setattr(self, str(index), kept := kept.to(dtype))
            kept.copy_(live)

    def _dtype(self, name: str, live: Tensor) -> torch.dtype:
        """Under autocast the copy of a large weight doubles as its cast, which both of its uses would repeat."""
        cast = name in self.projections and torch.is_autocast_enabled(live.device.type)
        return torch.get_autocast_dtype(live.device.type) if cast else live.dtype

    def _live(self) -> dict[str, Tensor]:
        return {**dict(self.network.named_parameters()), **dict(self.network.named_buffers())}
