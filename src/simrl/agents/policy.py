"""An agent as a function of observations on the host."""

from torch import Tensor

from simrl.agents.base import Agent
from simrl.nn.modes import evaluating


def choose_actions(agent: Agent, pixels: Tensor, explore: bool = False) -> Tensor:
    """(B, A) actions on the host for (B, C, H, W) frame stacks, with the encoder in evaluation mode."""
    with evaluating(agent.encoder):
        return agent.act(pixels.to(next(agent.parameters()).device), explore).cpu()
