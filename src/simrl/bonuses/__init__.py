"""Intrinsic rewards, which `simrl.transforms.IntrinsicReward` adds to a batch."""

from simrl.bonuses.base import Bonus
from simrl.bonuses.learning_progress import LearningProgress
from simrl.bonuses.surprise import Surprise

__all__ = ["Bonus", "LearningProgress", "Surprise"]
