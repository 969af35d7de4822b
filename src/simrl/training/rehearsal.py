"""Meets now the errors that would otherwise wait for the end of the warm-up."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from tensordict import TensorDict

from simrl.agents import OnPolicyAgent
from simrl.augment import ImagePool
from simrl.errors import UserError
from simrl.nn.modes import evaluating
from simrl.training.learner import Learner
from simrl.training.randomness import private_random

SAMPLES = 32


def rehearse(learner: Learner, observation_shape: Sequence[int]) -> None:
    """Computes the agent's first loss, the bonuses and the objectives on blank transitions, and trains nothing."""
    pixels = torch.zeros(SAMPLES, *observation_shape, dtype=torch.uint8)
    running = torch.zeros(SAMPLES, 1, dtype=torch.bool)
    blank = {
        "pixels": pixels,
        "action": torch.zeros(SAMPLES, learner.agent.actions.size),
        "steps": torch.ones(SAMPLES, dtype=torch.int64),
        "next": {"pixels": pixels, "reward": torch.zeros(SAMPLES, 1), "done": running, "terminated": running},
    }
    batch = TensorDict(blank, batch_size=[SAMPLES]).to(learner.device)
    with evaluating(learner), private_random(learner.device), learner.autocast():
        for name, objective in learner.objectives.items():
            with _blamed_on(f"objectives.{name}"):
                objective(*objective.prepare(batch))
        with _blamed_on("agent"):
            if isinstance(learner.agent, OnPolicyAgent):
                batch.update(learner.agent.explore(batch["pixels"]))
                batch.update({key: value[:, 0] for key, value in learner.agent.appraise(batch.unsqueeze(1)).items()})
            batch = learner.agent.prepare(batch)
            next(learner.agent.losses(batch, update=0))
        with _blamed_on("bonuses"):
            learner.intrinsic_reward(batch)
    for pool in learner.modules():
        if isinstance(pool, ImagePool):
            pool.rewind()


@contextmanager
def _blamed_on(path: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        places = [place for place in traceback.extract_tb(error.__traceback__) if "/torch/" not in place.filename]
        cause = traceback.format_exception_only(error)[0].splitlines()[0]
        raise UserError(
            f"'{path}' fails on a trial batch, at {places[-1].filename}:{places[-1].lineno}\n{cause}\n"
            "Check its settings and your own components. An `augment` must keep the shape of its input."
        ) from error
