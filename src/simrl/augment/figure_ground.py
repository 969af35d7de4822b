"""An augmentation that treats what stands out in a picture apart from its background."""

import torch
from torch import Tensor, nn

from simrl.bounds import Fraction, Positive
from simrl.errors import UserError
from simrl.functional import full_precision
from simrl.functional.pixels import planar_pixels

# In grey levels. Smaller differences of colour never stand out, however plain the picture is.
NOISE_FLOOR = 2.0


class FigureGround(nn.Module):
    """m · figure(o) + (1 − m) · ground(o), where the mask m marks the pixels whose colour is rare in their stack.

    A colour's rarity is d = √((c − μ)ᵀ Σ⁻¹ (c − μ)), its Mahalanobis distance from the stack's colours, and
    m = clip(d − t + ½, 0, 1) with one t per stack, drawn uniformly from `threshold`. It needs no labels and no
    simulator, but suits only scenes in which what matters is small and has colours of its own.

    Maps (B, 3·frames, H, W) pixels in 0–255 to floats of the same shape.

    Args:
        ground: the augmentation of the background. An overlay of weight 1 replaces it.
        figure: that of the rest, which stays as it is if none is given.
        threshold: the least and the greatest t.
        camouflage: the share of stacks whose augmented background is tinted with the figure's hue, so that colour
            alone cannot tell the two apart.
    """

    def __init__(
        self,
        ground: nn.Module,
        figure: nn.Module | None = None,
        threshold: tuple[Positive, Positive] = (2.0, 4.0),
        camouflage: Fraction = 0.0,
    ) -> None:
        super().__init__()
        self.ground, self.figure = ground, nn.Identity() if figure is None else figure
        self.threshold, self.camouflage = threshold, camouflage

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = planar_pixels(pixels)
        threshold = pixels.new_empty(len(pixels), 1, 1, 1).uniform_(*sorted(self.threshold))
        mask = (rarity(pixels).to(pixels.dtype) - (threshold - 0.5)).clamp_(0, 1)[:, :, None]
        ground, figure = (part(pixels).to(pixels.dtype).unflatten(1, (-1, 3)) for part in (self.ground, self.figure))
        if self.camouflage:
            ground = self._tinted(ground, (mask * figure).sum((1, 3, 4), keepdim=True) + 1)
        return torch.lerp(ground, figure, mask).flatten(1, 2)

    def _tinted(self, ground: Tensor, colour: Tensor) -> Tensor:
        """(B, frames, 3, H, W) pixels, blended with their own brightness in shades of a (B, 1, 3, 1, 1) colour."""
        chosen, saturation, brightness, blend = torch.rand(4, len(ground), 1, 1, 1, 1, device=ground.device).to(ground)
        hue = 1 + 1.4 * saturation * (colour / colour.mean(2, keepdim=True) - 1)
        shades = ground.mean(2, keepdim=True) * (hue * (0.7 + 0.9 * brightness))
        return torch.lerp(ground, shades, (0.4 + 0.6 * blend) * (chosen < self.camouflage)).clamp_(0, 255)


def rarity(pixels: Tensor, among: Tensor | None = None) -> Tensor:
    """`FigureGround`'s (B, frames, H, W) distances d, for (B, 3·frames, H, W) pixels.

    If `among` marks some (B, frames, H, W) pixels, μ and Σ are theirs alone. A large figure otherwise widens Σ.
    """
    if pixels.shape[1] % 3:
        raise UserError(f"Finding the figure needs RGB frames, not {pixels.shape[1]} channels.")
    with full_precision(planar_pixels(pixels)) as (image,):
        colours = image.flatten(2).unflatten(1, (-1, 3))
        weights = 1.0 if among is None else among.flatten(2)[:, :, None] / among.to(image).mean((1, 2, 3), True)
        centred = colours - (weights * colours).mean((1, 3), keepdim=True)
        identity = torch.eye(3, dtype=image.dtype, device=image.device)
        covariance = (weights * centred @ centred.mT).mean(1) / centred.shape[3] + NOISE_FLOOR**2 * identity
        whiten = torch.linalg.solve_triangular(torch.linalg.cholesky_ex(covariance).L, identity, upper=False)
        return (whiten[:, None] @ centred).square_().sum(2).sqrt_().unflatten(2, image.shape[2:])
