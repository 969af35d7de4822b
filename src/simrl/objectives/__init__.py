"""Auxiliary losses that a learner alternates with the agent's own."""

from simrl.objectives.barlow_twins import BarlowTwins
from simrl.objectives.base import Objective
from simrl.objectives.curiosity_bottleneck import CuriosityBottleneck
from simrl.objectives.curl import CURL
from simrl.objectives.disagreement import Disagreement
from simrl.objectives.dynamic_bottleneck import DynamicBottleneck
from simrl.objectives.exploration import ExplorationObjective
from simrl.objectives.icm import ICM
from simrl.objectives.inverse_dynamics import InverseDynamics
from simrl.objectives.landmark_discovery import LandmarkDiscovery
from simrl.objectives.restoration import Restoration
from simrl.objectives.rnd import RND
from simrl.objectives.soda import SODA

__all__ = [
    "CURL",
    "ICM",
    "RND",
    "SODA",
    "BarlowTwins",
    "CuriosityBottleneck",
    "Disagreement",
    "DynamicBottleneck",
    "ExplorationObjective",
    "InverseDynamics",
    "LandmarkDiscovery",
    "Objective",
    "Restoration",
]
