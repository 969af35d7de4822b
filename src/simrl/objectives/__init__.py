"""Auxiliary losses that a learner alternates with the agent's own."""

from simrl.objectives.barlow_twins import BarlowTwins
from simrl.objectives.base import Objective
from simrl.objectives.curl import CURL
from simrl.objectives.inverse_dynamics import InverseDynamics
from simrl.objectives.soda import SODA

__all__ = ["CURL", "SODA", "BarlowTwins", "InverseDynamics", "Objective"]
