"""Auxiliary losses that a learner alternates with the agent's own."""

from simrl.objectives.barlow_twins import BarlowTwins
from simrl.objectives.base import Objective

__all__ = ["BarlowTwins", "Objective"]
