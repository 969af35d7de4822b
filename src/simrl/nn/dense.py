"""The dense layers of the Dynamic Bottleneck paper's networks."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

LEAK = 0.2


def glorot[Layer: nn.Linear | nn.Conv2d](layer: Layer) -> Layer:
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.get_parameter("bias"))
    return layer


def unit_norm_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer in which each output's weights are a random unit vector."""
    layer = nn.Linear(inputs, outputs)
    layer.weight.data = normalize(torch.randn(outputs, inputs))
    nn.init.zeros_(layer.bias)
    return layer


class ResidualNetwork(nn.Module):
    """A leaky ReLU layer, residual blocks of two layers, and a linear output if `outputs` is given.

    Maps (B, inputs) to (B, outputs or width). If `joined` is not 0, every layer also gets a (B, joined) input.
    """

    def __init__(self, inputs: int, width: int, blocks: int, outputs: int | None = None, joined: int = 0) -> None:
        super().__init__()
        self.joined = joined
        self.first = glorot(nn.Linear(inputs + joined, width))
        self.inner = nn.ModuleList(glorot(nn.Linear(width + joined, width)) for _ in range(blocks))
        self.outer = nn.ModuleList(glorot(nn.Linear(width + joined, width)) for _ in range(blocks))
        self.last = None if outputs is None else glorot(nn.Linear(width + joined, outputs))

    @torch.no_grad()
    def mute_joined(self) -> None:
        """Zeroes the weights of the joined input, so that it has only the effect that is learned."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                layer.weight[:, layer.in_features - self.joined :] = 0

    def forward(self, input: Tensor, joined: Tensor | None = None) -> Tensor:
        def through(layer: nn.Module, values: Tensor) -> Tensor:
            return layer(values if joined is None else torch.cat([values, joined.to(values)], -1))

        hidden = leaky_relu(through(self.first, input), LEAK, inplace=True)
        for inner, outer in zip(self.inner, self.outer, strict=True):
            hidden = hidden + through(outer, leaky_relu(through(inner, hidden), LEAK, inplace=True))
        return hidden if self.last is None else through(self.last, hidden)
