"""An agent as a function of observations on the host."""

import torch
from torch import Tensor

from simrl.agents.base import Agent


@torch.no_grad()
def choose_actions(agent: Agent, pixels: Tensor, explore: bool = False) -> Tensor:
    """(B, A) actions on the host for (B, C, H, W) frame stacks, with the encoder in evaluation mode."""
    training = agent.encoder.training
    agent.encoder.eval()
    try:
        return agent.act(pixels.to(next(agent.parameters()).device), explore).cpu()
    finally:
        agent.encoder.train(training)
