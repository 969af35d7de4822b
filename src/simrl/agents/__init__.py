"""Reinforcement learning algorithms."""

from simrl.agents.base import Actions, Agent, OnPolicyAgent, Trainable
from simrl.agents.ppo import PPO
from simrl.agents.sac import SAC

__all__ = ["PPO", "SAC", "Actions", "Agent", "OnPolicyAgent", "Trainable"]
