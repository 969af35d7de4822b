"""The objective that teaches a `LandmarkEncoder` where to put its landmarks."""

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample

from simrl.augment.figure_ground import rarity
from simrl.augment.geometric import rotations
from simrl.bounds import Count, NonNegative, Positive
from simrl.errors import UserError
from simrl.functional import full_precision
from simrl.functional.pixels import pixel_centres, planar_pixels
from simrl.functional.ranks import joined
from simrl.nn import LandmarkEncoder
from simrl.objectives.base import Objective

# In Mahalanobis distances: nearer colours count as the ground's, and the mask rises from 0 to 1 over `FIGURE`.
GROUND, FIGURE = 2.5, (10.0, 20.0)
# The warp moves the figure this share of the way to the middle, and then by up to `JITTER` along each axis.
INWARD, JITTER = 0.3, 0.1


class LandmarkDiscovery(Objective):
    """L = mean_q [−log meanₖ (1 + ‖q − pₖ(o)‖² / s²)⁻²] + λ meanₖ ‖w(pₖ(o ∘ w)) − pₖ(o)‖, on single frames o.

    The first term spreads the landmarks p over the figure, from which the points q are drawn. The second keeps each on
    one part of it, as it turns and moves under a random warp w (Thewlis et al., 2017). Frames count by their
    figure's area. The figure is the pixels whose colour is rare, so it needs no labels.

    Args:
        encoder: the agent's `LandmarkEncoder`.
        view: a weak augmentation that `prepare` applies first.
        reach: s, where the frame is 2 wide.
        equivariance_weight: λ.
        degrees: the most that w turns.
        points: the q of each frame.
    """

    def __init__(
        self,
        encoder: nn.Module,
        view: nn.Module | None = None,
        reach: Positive = 0.15,
        equivariance_weight: NonNegative = 3.0,
        degrees: NonNegative = 150.0,
        points: Count = 96,
        lr: NonNegative = 3e-3,
        every: Count = 1,
        batch_size: Count = 16,
    ) -> None:
        super().__init__(lr, every, batch_size)
        if not isinstance(encoder, LandmarkEncoder):
            raise UserError("LandmarkDiscovery needs a simrl.nn.LandmarkEncoder as the encoder, or remove it.")
        self.encoder, self.view = encoder, nn.Identity() if view is None else view
        self.reach, self.equivariance_weight, self.degrees, self.points = reach, equivariance_weight, degrees, points

    def prepare(self, batch: TensorDictBase) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        with full_precision(planar_pixels(self.view(batch["pixels"][:, -3:]))) as (frame,):
            distances, (low, high) = rarity(frame, among=rarity(frame) < GROUND), FIGURE
            # Where no colour of the batch is that far, the farthest are the figure.
            distances *= (high / distances.max()).clamp(1, high)
            mask = ((distances - low) / (high - low)).clamp_(0, 1).flatten(1)
            # Some frames show no figure.
            mask += 1e-7
            places = pixel_centres(frame.shape[2], frame.shape[3], frame.device).flatten(0, 1)
            points = places[mask.multinomial(self.points, replacement=True)]
            centre, turn = points.mean(1)[..., None], rotations(frame, self.degrees)
            moved = (1 - INWARD) * centre + torch.empty_like(centre).uniform_(-JITTER, JITTER)
            warp = torch.cat([turn, centre - turn @ moved], 2)
            grid = affine_grid(warp, list(frame.shape), align_corners=False)
            warped = grid_sample(frame, grid, padding_mode="border", align_corners=False)
            return torch.cat([frame, warped], 1), warp, points, mask.sum(1)

    def forward(self, pairs: Tensor, warp: Tensor, points: Tensor, area: Tensor) -> Tensor:
        """The scalar loss of (B, 6, H, W) pairs of o and o ∘ w, (B, 2, 3) warps, (B, N, 2) points and (B,) areas."""
        with full_precision(*self.encoder.locate(pairs).unbind(1)) as (landmarks, warped):
            distances = (points[:, :, None] - landmarks[:, None]).square().sum(3)
            coverage = -(1 + distances / self.reach**2).pow(-2).mean(2).log().mean(1)
            slip = (warped @ warp[..., :2].mT + warp[:, None, :, 2] - landmarks).norm(dim=2).mean(1)
            areas = joined(area)
            return (coverage + self.equivariance_weight * slip) @ area / areas.sum() * (len(areas) / len(area))
