"""A trained run as a policy: in Python, or as a file that runs without simrl."""

import importlib.util
import logging
import warnings
from collections.abc import Collection
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from simrl.agents import SAC, Agent
from simrl.config import Config
from simrl.config.stored import read_trusted_config
from simrl.envs.settings import make_env
from simrl.errors import UserError, suggest
from simrl.evaluation.evaluate import load_learner
from simrl.files import write_atomically
from simrl.runs import RunFolder

SUFFIXES = (".pt2", ".onnx")


class Policy(nn.Module):
    """An agent's likeliest action, in float32 and in the environment's own units. It crops and scales the pixels.

    Attributes:
        observation_shape: (C · frame_stack, H, W) of the uint8 stacks as rendered, oldest frame first.
        action_space: the task's own `Box` or `Discrete`.
        frames: how long the agent has trained.
        view: what the agent sees the frames through, such as `sim-plus`'s restorer.
    """

    low: Tensor
    high: Tensor

    def __init__(self, agent: Agent, env: gymnasium.Env, frames: int = 0, view: nn.Module | None = None) -> None:
        super().__init__()
        self.agent, self.observation_shape = agent, tuple(env.observation_space.shape or ())
        self.frames, self.view = frames, nn.Identity() if view is None else view
        self.action_space: Box | Discrete = env.get_wrapper_attr("native")
        if isinstance(self.action_space, Box):
            self.register_buffer("low", torch.tensor(self.action_space.low, dtype=torch.float32))
            self.register_buffer("high", torch.tensor(self.action_space.high, dtype=torch.float32))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        """(B, *action_space.shape) actions, or (B,) numbers of discrete ones, for (B, *observation_shape) stacks."""
        if tuple(pixels.shape[1:]) != self.observation_shape:
            raise UserError(
                f"This policy takes stacks of shape {self.observation_shape}, not {tuple(pixels.shape[1:])}."
            )
        unit, space = self.agent.likeliest(self.view(pixels)), self.action_space
        if isinstance(space, Discrete):
            return unit.argmax(-1) + int(space.start)
        action = (self.low + self.high) / 2 + unit.reshape(-1, *space.shape) * (self.high - self.low) / 2
        action = action.clamp(self.low, self.high)
        return action if np.issubdtype(space.dtype, np.floating) else action.round().long()

    def act(self, observation: np.ndarray) -> np.ndarray:
        """The action for one stack."""
        return self(torch.tensor(observation, device=next(self.parameters()).device)[None])[0].cpu().numpy()


def load_policy(run_dir: str | Path, trust: Collection[str] = ()) -> Policy:
    """The policy of a run's last checkpoint, on the CPU. `trust` names the user's own modules that it may import."""
    folder = RunFolder(run_dir)
    config = Config.from_tree(read_trusted_config(folder, trust) | {"device": "cpu"})
    with make_env(config.task, config.env) as env:
        learner = load_learner(folder, config)
        policy = Policy(learner.agent, env, learner.progress.frames, learner.test_time_view())
    _drop_unused_networks(policy)
    return policy


def export(policy: Policy, path: Path) -> None:
    """Writes a `torch.export` program if `path` ends in .pt2, or an ONNX model if in .onnx, for any batch size."""
    if path.suffix not in SUFFIXES:
        raise UserError(f"{path} must end in {' or '.join(SUFFIXES)}. {suggest(path.suffix, SUFFIXES)}")
    if path.suffix == ".onnx" and not importlib.util.find_spec("onnxscript"):
        raise UserError("Exporting to ONNX needs onnxscript. Run: pip install onnxscript")
    example = torch.zeros(2, *policy.observation_shape, dtype=torch.uint8)
    program = torch.export.export(policy, (example,), dynamic_shapes=({0: torch.export.Dim("batch")},))
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file, warnings.catch_warnings(action="ignore"):
        if path.suffix == ".pt2":
            torch.export.save(program, file)
            return
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        model = torch.onnx.export(program, input_names=["pixels"], output_names=["action"], verbose=False)
        assert model is not None
        file.write(model.model_proto.SerializeToString())


def _drop_unused_networks(policy: Policy) -> None:
    """Critics and target networks would be most of an exported file."""
    if type(agent := policy.agent) is SAC:
        for name in ("critic", "target_critic", "target_encoder", "augment"):
            delattr(agent, name)
        if agent.policy_tau:
            agent.encoder, agent.actor, agent.policy_tau = agent.average_encoder, agent.average_actor, None
            del agent.average_encoder, agent.average_actor
