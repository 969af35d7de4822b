"""The projection head of self-supervised objectives."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from simrl.errors import UserError
from simrl.functional.ranks import joined, own_rows


def _unbiased_linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


class Projector(nn.Module):
    """Linear layers with batch normalisation and ReLU between them. The default sizes are the SIM paper's.

    Maps (B, features) to (B, sizes[-1]), or V views at once, (V, B, features) to (V, B, sizes[-1]), which reads
    the weights once. Each view is normalised by its own batch statistics, and no running ones are kept.
    `linear(inputs, outputs)` makes each layer.
    """

    def __init__(
        self,
        features: int,
        sizes: Sequence[int] = (2048, 4096, 4096),
        linear: Callable[[int, int], nn.Linear] = _unbiased_linear,
    ) -> None:
        super().__init__()
        if not sizes:
            raise UserError("a projector needs at least one layer size")
        self.linears = nn.ModuleList(linear(*pair) for pair in pairwise([features, *sizes]))
        self.norms = nn.ModuleList(nn.BatchNorm1d(size, track_running_stats=False) for size in sizes[:-1])

    def forward(self, features: Tensor) -> Tensor:
        views = features if features.ndim == 3 else features[None]
        for linear, norm in zip(self.linears, self.norms, strict=False):
            views = torch.stack([own_rows(norm(joined(view))) for view in linear(views)]).relu_()
        embeddings = self.linears[-1](views)
        return embeddings if features.ndim == 3 else embeddings[0]
