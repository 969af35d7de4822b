"""The LightningModule that trains every method."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import lightning
import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Agent, OnPolicyAgent, Trainable
from simrl.augment.geometric import centre_crop
from simrl.bonuses import Surprise
from simrl.data.rollout import take_steps
from simrl.errors import LAST_CHECKPOINT, Diverged
from simrl.functional.ranks import across_ranks, average_in_place, share
from simrl.nn import Whitening
from simrl.nn.modes import evaluating
from simrl.objectives import Objective
from simrl.training.recent import RecentValues
from simrl.transforms import IntrinsicReward

# As `FrameReplay.sample`.
Sampler = Callable[[int, int, bool], TensorDictBase]


class Turn(NamedTuple):
    """One turn of the loop.

    Attributes:
        collected: the new (envs, T) steps, if there are any.
        random: whether they are the warm-up's.
        sample: the replay's sampler, if an update from it is due.
    """

    collected: TensorDictBase | None
    random: bool
    sample: Sampler | None = None


@dataclass
class Progress:
    """The learner's own counters. Lightning's `global_step` adds up optimizer steps, which differ between methods."""

    frames: int = 0
    agent_steps: int = 0
    updates: int = 0


class Learner(lightning.LightningModule):
    """Alternates an agent's update with its objectives' steps: Algorithm 1 of the SIM paper, for any composition.

    Args:
        agent: the RL algorithm.
        objectives: auxiliary losses by name.
        intrinsic_reward: what the agent is rewarded for.
        action_repeat: the frames in an agent step.
        bf16: whether to compute the losses under bf16 autocast.
        ranks: the processes that share every batch and average their gradients.
    """

    def __init__(
        self,
        agent: Agent,
        objectives: Mapping[str, Objective] | None = None,
        intrinsic_reward: IntrinsicReward | None = None,
        action_repeat: int = 1,
        bf16: bool = False,
        ranks: int = 1,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.agent, self.objectives = agent, dict(objectives or {})
        self.objective_modules = nn.ModuleDict(self.objectives)
        self.intrinsic_reward = IntrinsicReward({}) if intrinsic_reward is None else intrinsic_reward
        self.action_repeat, self.bf16, self.ranks = action_repeat, bf16, ranks
        self.progress = Progress()
        trainables = agent.trainables()
        for name, objective in self.objectives.items():
            trainables[name] = Trainable([*objective.parameters()], objective.lr)
        self.adams = {
            name: torch.optim.Adam([p for p in parameters if p.requires_grad], lr, betas, fused=True)
            for name, (parameters, lr, betas) in trainables.items()
        }
        self._whitenings = [module for module in self.modules() if isinstance(module, Whitening)]
        self._scores_first_steps = any(isinstance(bonus, Surprise) for bonus in self.intrinsic_reward.bonuses.values())
        self._recent, self._compiled = RecentValues(), False

    def compile_losses(self, **options: Any) -> None:
        """Compiles the agent's losses and the objectives with `torch.compile`: on a GPU, under CUDA graphs."""
        options = options or {"dynamic": False, "mode": "reduce-overhead" if self.device.type == "cuda" else None}
        for name in self.agent.compilable:
            setattr(self.agent, name, torch.compile(getattr(self.agent, name), **options))
        for objective in self.objectives.values():
            objective.compile(**options)
        self._compiled = True
        # Until a first mark, PyTorch guesses where steps begin, and would free the features before the last loss.
        torch.compiler.cudagraph_mark_step_begin()

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return list(self.adams.values())

    def transfer_batch_to_device(self, batch: Turn, device: torch.device, dataloader_idx: int) -> Turn:
        """Collected steps stay on the host, until they are learned from."""
        return batch

    def training_step(self, turn: Turn) -> None:
        with across_ranks(self.ranks > 1):
            if turn.collected is not None:
                self.progress.agent_steps += (steps := turn.collected.numel() * self.ranks)
                self.progress.frames += steps * self.action_repeat
                if turn.random:
                    self.observe(turn.collected["pixels"])
                elif isinstance(self.agent, OnPolicyAgent):
                    self.learn(turn.collected)
            if turn.sample is not None:
                self.update(turn.sample)

    def observe(self, pixels: Tensor) -> None:
        """Shows (envs, T, C, H, W) stacks to every `Whitening`."""
        for whitening in self._whitenings:
            for stacks in pixels:
                whitening.observe(centre_crop(stacks.to(self.device), *whitening.moments.mean.shape[1:]))

    def update(self, sample: Sampler) -> None:
        """One update from a replay, then a step of each objective that is due. It reads no value on the host."""
        with self.autocast():
            batch = self._on_device(sample(share(self.agent.batch_size), self.agent.n_step, self._scores_first_steps))
            batch = self.intrinsic_reward(self.agent.prepare(batch))
        self._note_bonuses(batch)
        for objective in self._alternate(batch, lambda size: self._on_device(sample(share(size), 1, False))):
            objective.after_epoch()

    def learn(self, rollout: TensorDictBase) -> None:
        """An on-policy agent's passes over (envs, T) steps. The objectives take its minibatches."""
        assert isinstance(self.agent, OnPolicyAgent)
        rollout = rollout.to(self.device)
        with self.autocast():
            rewarded = self.intrinsic_reward.along(rollout)
        self._note_bonuses(rewarded)
        with evaluating(self.agent.encoder):
            steps = rollout.copy().update(self.agent.appraise(rewarded)).reshape(-1)
        for _ in range(self.agent.epochs):
            for numbers in self.agent.epoch():
                batch = take_steps(steps, numbers.to(self.device))
                self._alternate(batch, lambda _, batch=batch: batch)  # type: ignore[misc]
            for objective in self.objectives.values():
                objective.after_epoch()

    def step_objective(self, name: str, batch: TensorDictBase) -> None:
        """One step of the objective called `name`, on a batch that is on the learner's device."""
        objective = self.objectives[name]
        with self.autocast():
            loss = objective(*objective.prepare(batch))
        self._descend(name, loss)
        objective.after_step()

    def test_time_view(self) -> nn.Module:
        """The objectives' `test_time_view`s, one after another."""
        return nn.Sequential(*(objective.test_time_view() for objective in self.objectives.values()))

    @property
    def metric_names(self) -> list[str]:
        bonuses = [f"{kind}/{name}" for name in self.intrinsic_reward.bonuses for kind in ("bonus", "added")]
        return [*(f"loss/{name}" for name in self.adams), *bonuses, *self.agent.diagnostics()]

    def recent_metrics(self) -> dict[str, float]:
        """The mean of each loss and bonus since the last call, and the agent's diagnostics."""
        self.check_losses()
        return self._recent.take_means() | {name: float(value) for name, value in self.agent.diagnostics().items()}

    def check_losses(self) -> None:
        """Raises `Diverged` if a loss or bonus since the last call is not finite."""
        self._stop_for(self._recent.first_not_finite())

    def check_weights(self) -> None:
        """The same, and for every weight: a finite loss can still have a gradient that is not."""
        self.check_losses()
        self._stop_for(next((name for name, weight in self.named_parameters() if not weight.isfinite().all()), None))

    def training_state(self) -> dict[str, Any]:
        self.check_weights()
        return {
            "state_dict": self.state_dict(),
            "optimizers": {name: adam.state_dict() for name, adam in self.adams.items()},
            "progress": asdict(self.progress),
            "recent": self._recent.state_dict(),
        }

    def own_state(self) -> dict[str, Any]:
        """The part of `training_state` in which ranks differ."""
        extra = {key: value for key, value in self.state_dict().items() if key.endswith("._extra_state")}
        return {"state_dict": extra, "recent": self._recent.state_dict()}

    def load_training_state(self, state: Mapping[str, Any]) -> None:
        self.load_state_dict(state["state_dict"])
        for name, adam in self.adams.items():
            adam.load_state_dict(state["optimizers"][name])
        self.progress = Progress(**state["progress"])
        self._recent.load_state_dict(state["recent"])

    def _stop_for(self, not_finite: str | None) -> None:
        if not_finite:
            raise Diverged(
                f"Not finite by frame {self.progress.frames}: {not_finite}. {LAST_CHECKPOINT} "
                "Check the scale of the rewards, or start a new run with a lower learning rate."
            )

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def _on_device(self, batch: TensorDictBase) -> TensorDictBase:
        if self.device.type == "cpu":
            return batch
        # The replay's frames may be there already.
        pinned: Any = batch.apply(lambda field: field.pin_memory() if field.is_cpu else field)
        return pinned.to(self.device, non_blocking=True)

    def _note_bonuses(self, batch: TensorDictBase) -> None:
        for name in self.intrinsic_reward.bonuses:
            self._recent.add(f"bonus/{name}", batch["bonus", name].mean())
            self._recent.add(f"added/{name}", batch["added", name].abs().mean())

    def _alternate(self, batch: TensorDictBase, fresh_batch: Callable[[int], TensorDictBase]) -> list[Objective]:
        """Descends on the agent's losses, then on the objectives that are due, which it gives."""
        losses = self.agent.losses(batch, self.progress.updates)
        # Autocast is left between losses, or it would keep its copies of the weights past their update.
        while named_loss := self.autocast()(next)(losses, None):
            self._descend(*named_loss)
        due = {name: each for name, each in self.objectives.items() if self.progress.updates % each.every == 0}
        for name, objective in due.items():
            self.step_objective(name, fresh_batch(objective.batch_size))
        self.progress.updates += 1
        if self._compiled:
            # CUDA graphs may now reuse the memory of this update's results.
            torch.compiler.cudagraph_mark_step_begin()
        return list(due.values())

    def _descend(self, name: str, loss: Tensor) -> None:
        adam = self.adams[name]
        # Naming the inputs skips the gradients of weights that the loss only passes through.
        loss.backward(inputs=(weights := adam.param_groups[0]["params"]))
        average_in_place([weight.grad for weight in weights if weight.grad is not None])
        adam.step()
        adam.zero_grad()
        self._recent.add(f"loss/{name}", loss)
