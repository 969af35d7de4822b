"""Builds a learner from a config."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import torch
from torch import nn

from simrl.agents import Actions, Agent
from simrl.augment import DeadLeaves, ImageFolder
from simrl.bonuses import Bonus
from simrl.config import Config
from simrl.config.arguments import build
from simrl.config.schema import GENERATED_IMAGES
from simrl.errors import UserError, suggest
from simrl.functional import float_pixels
from simrl.nn.modes import evaluating
from simrl.objectives import Objective
from simrl.training.hardware import choose_device, uses_bf16
from simrl.training.learner import Learner
from simrl.transforms import IntrinsicReward


def build_learner(config: Config, env: gymnasium.Env) -> Learner:
    """The method that `config` composes, sized for `env` from `make_env`, on its device."""
    generated = config.overlay_images == GENERATED_IMAGES
    (action_size,) = env.action_space.shape or ()
    supplies: dict[str, Any] = {
        "actions": Actions(action_size, env.get_wrapper_attr("discrete")),
        "images": DeadLeaves() if generated else ImageFolder(Path(config.overlay_images)),
    }
    view = supplies["view"] = _build(nn.Module, config.view, "view", supplies) if config.view else nn.Identity()
    supplies["input_shape"] = tuple(
        view(torch.zeros(2, *env.observation_space.shape or (), dtype=torch.uint8)).shape[1:]
    )
    supplies |= _encoder(config.encoder, "encoder", supplies)
    agent = supplies["agent"] = _build(Agent, config.agent, "agent", supplies)

    objectives = {}
    for name, spec in (config.objectives or {}).items():
        path = f"objectives.{name}"
        own = _encoder(spec["encoder"], f"{path}.encoder", supplies) if spec.get("encoder") else {}
        shared = {key: value for key, value in spec.items() if key not in own}
        objectives[name] = _build(Objective, shared, path, supplies | own)
        if objectives[name].test_time_batch and config.agent.get("policy_tau"):
            raise UserError(f"{path} adapts the encoder, but with agent.policy_tau a copy of it acts. Unset either.")

    bonuses = {}
    for name, spec in (config.bonuses or {}).items():
        path, named = f"bonuses.{name}", spec.get("objective")
        if "objective" in spec and named not in list(objectives):
            raise UserError(f"{path}.objective: there is no objective '{named}'. {suggest(str(named), objectives)}")
        bonuses[name] = _build(Bonus, spec, path, supplies, **({"objective": objectives[named]} if named else {}))

    for name in [*objectives, *bonuses]:
        if name in agent.trainables() or hasattr(nn.ModuleDict(), name):
            raise UserError(f"An objective or a bonus cannot be called '{name}': that name is taken. Rename it.")
    trained = {weight for objective in objectives.values() for weight in objective.parameters()}
    learnable = {weight for weight in agent.encoder.parameters() if weight.requires_grad}
    if config.agent.get("detach_encoder") and learnable and not learnable & trained:
        raise UserError("Nothing would train the encoder: agent.detach_encoder is on, and no objective shares it.")
    if not config.reward.extrinsic and not bonuses:
        raise UserError("There is no reward to learn from: reward.extrinsic is 0, and there is no bonus. Set it to 1.")
    reward = IntrinsicReward(bonuses, config.reward.extrinsic, config.reward.clip)
    device = choose_device(config.device)
    repeat = env.get_wrapper_attr("action_repeat")
    return Learner(agent, objectives, reward, repeat, uses_bf16(config.precision, device), config.ranks).to(device)


def _encoder(spec: dict[str, Any], path: str, supplies: Mapping[str, Any]) -> dict[str, Any]:
    encoder = _build(nn.Module, spec, path, supplies)
    with evaluating(encoder):
        features = encoder(float_pixels(torch.zeros(2, *supplies["input_shape"])))
    if features.ndim != 2:
        raise UserError(f"'{path}' must give (batch, features), not {tuple(features.shape)}. Flatten its output.")
    return {"encoder": encoder, "features": features.shape[1]}


def _build[Component](
    kind: type[Component], spec: dict[str, Any], path: str, supplies: Mapping[str, Any], **ready: Any
) -> Component:
    try:
        component = build(spec, path, supplies, **ready)
    except (RuntimeError, TypeError) as error:
        if not re.search("allocate|[Oo]verflow", str(error)):
            raise
        raise UserError(f"'{path}' is too large for this machine's memory. Check its sizes.") from error
    if not isinstance(component, kind):
        raise UserError(
            f"'{path}' must be a subclass of {kind.__module__}.{kind.__name__}; {spec['class_path']} is not."
        )
    return component
