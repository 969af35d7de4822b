"""The bonus of DB, ICM, RND, Disagreement and CB."""

import torch
from tensordict import TensorDictBase
from torch import Tensor

from simrl.bonuses.base import Bonus
from simrl.bounds import Fraction
from simrl.errors import UserError
from simrl.nn.modes import evaluating
from simrl.objectives import ExplorationObjective


class Surprise(Bonus):
    """R = `objective.surprise(o, a, o′)`, one value per transition.

    If the batch has a `first_step`, as `FrameReplay` can give, that is scored: it is one step long and not augmented.

    Args:
        objective: any objective with a `surprise`. Its owner saves, moves and trains it.
    """

    objective: ExplorationObjective

    def __init__(
        self,
        objective: ExplorationObjective,
        weight: float = 1.0,
        normalize: bool = True,
        discount: Fraction = 0.99,
        centre: bool = False,
    ) -> None:
        super().__init__(weight, normalize, discount, centre)
        if not hasattr(objective, "surprise"):
            raise UserError(f"{type(objective).__name__} has no `surprise` method, so it cannot give this bonus.")
        object.__setattr__(self, "objective", objective)

    @torch.no_grad()
    def forward(self, batch: TensorDictBase) -> Tensor:
        with evaluating(self.objective):
            return self.objective.surprise(batch.get("first_step", batch))

    def _as_seen(self, steps: TensorDictBase) -> TensorDictBase:
        # The objective converts only the frames that it reads.
        return steps
