"""Networks. They need PyTorch alone."""

from simrl.nn.bottleneck import Bottleneck, GaussianCode, Posterior, PredictionHead, ProjectionHead
from simrl.nn.critics import ActionValueCritic, DiscreteCritic
from simrl.nn.dense import ResidualNetwork
from simrl.nn.ema import frozen_copy, move_towards, random_copy
from simrl.nn.encoder import Encoder, FeatureStackEncoder
from simrl.nn.heads import Head, Trunk
from simrl.nn.landmarks import LandmarkEncoder
from simrl.nn.nature import NatureEncoder
from simrl.nn.policies import CategoricalActor, GaussianActor, PolicyAndValue
from simrl.nn.projector import Projector
from simrl.nn.restorer import Restorer
from simrl.nn.statistics import RewardScale, Whitening

__all__ = [
    "ActionValueCritic",
    "Bottleneck",
    "CategoricalActor",
    "DiscreteCritic",
    "Encoder",
    "FeatureStackEncoder",
    "GaussianActor",
    "GaussianCode",
    "Head",
    "LandmarkEncoder",
    "NatureEncoder",
    "PolicyAndValue",
    "Posterior",
    "PredictionHead",
    "ProjectionHead",
    "Projector",
    "ResidualNetwork",
    "Restorer",
    "RewardScale",
    "Trunk",
    "Whitening",
    "frozen_copy",
    "move_towards",
    "random_copy",
]
