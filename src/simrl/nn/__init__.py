"""Networks. They need PyTorch alone."""

from simrl.nn.critics import ActionValueCritic, DiscreteCritic
from simrl.nn.ema import frozen_copy, move_towards
from simrl.nn.encoder import Encoder, FeatureStackEncoder
from simrl.nn.heads import Head, Trunk
from simrl.nn.policies import CategoricalActor, GaussianActor
from simrl.nn.projector import Projector

__all__ = [
    "ActionValueCritic",
    "CategoricalActor",
    "DiscreteCritic",
    "Encoder",
    "FeatureStackEncoder",
    "GaussianActor",
    "Head",
    "Projector",
    "Trunk",
    "frozen_copy",
    "move_towards",
]
