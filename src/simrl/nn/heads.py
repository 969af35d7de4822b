"""The dense layers between an encoder's features and an agent's outputs."""

from torch import Tensor, nn

from simrl.functional import full_precision


def orthogonal_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Trunk(nn.Module):
    """tanh(LayerNorm(Linear(x))): (B, features) → (B, size)."""

    def __init__(self, features: int, size: int = 100) -> None:
        super().__init__()
        self.linear, self.norm = orthogonal_linear(features, size), nn.LayerNorm(size)

    def forward(self, features: Tensor) -> Tensor:
        with full_precision(self.linear(features)) as (projected,):
            return self.norm(projected).tanh()


class Head(nn.Sequential):
    """Two hidden ReLU layers, with LayerNorm before each ReLU if asked: (B, inputs) → (B, outputs).

    Autocast reaches only its square layer, which is most of the work and whose rounding errors average out. The
    others ignore it, because bf16 rounds a value of 300 to the nearest 2, which is more than most TD errors.
    """

    def __init__(self, inputs: int, outputs: int, hidden: int = 1024, layer_norm: bool = False) -> None:
        super().__init__()
        for width in (inputs, hidden):
            self.append(orthogonal_linear(width, hidden))
            if layer_norm:
                self.append(nn.LayerNorm(hidden))
            self.append(nn.ReLU(inplace=True))
        self.append(orthogonal_linear(hidden, outputs))

    def forward(self, input: Tensor) -> Tensor:
        first, *middle, last = self
        with full_precision(input) as (precise,):
            hidden = first(precise)
        for layer in middle:
            hidden = layer(hidden).to(precise.dtype)
        with full_precision(hidden):
            return last(hidden)
