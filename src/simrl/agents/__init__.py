"""Reinforcement learning algorithms."""

from simrl.agents.base import Actions, Agent, Trainable
from simrl.agents.sac import SAC

__all__ = ["SAC", "Actions", "Agent", "Trainable"]
