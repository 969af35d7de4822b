"""The LightningModule that trains every method."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import lightning
import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents import Agent, Trainable
from simrl.bonuses import Bonus
from simrl.errors import UserError
from simrl.objectives import Objective
from simrl.transforms import IntrinsicReward

Sampler = Callable[[int, int], TensorDictBase]


class Turn(NamedTuple):
    """One turn of the loop: what was collected, if anything, and `sample(batch_size, n_step)` if an update is due."""

    collected: TensorDictBase | None
    sample: Sampler | None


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
        bonuses: intrinsic rewards by name.
        action_repeat: the frames in an agent step.
        bf16: whether to compute the losses under bf16 autocast.
    """

    def __init__(
        self,
        agent: Agent,
        objectives: Mapping[str, Objective] | None = None,
        bonuses: Mapping[str, Bonus] | None = None,
        action_repeat: int = 1,
        bf16: bool = False,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.agent, self.objectives = agent, dict(objectives or {})
        for name in [*self.objectives, *(bonuses or {})]:
            if name in agent.trainables() or hasattr(nn.ModuleDict(), name):
                raise UserError(f"An objective or a bonus cannot be called '{name}': that name is taken. Rename it.")
        self.objective_modules = nn.ModuleDict(self.objectives)
        self.intrinsic_reward = IntrinsicReward(bonuses or {})
        self.action_repeat, self.bf16 = action_repeat, bf16
        self.progress = Progress()
        trainables = agent.trainables()
        for name, objective in self.objectives.items():
            trainables[name] = Trainable([*objective.parameters()], objective.lr)
        self.adams = {
            name: torch.optim.Adam([p for p in parameters if p.requires_grad], lr, betas, fused=True)
            for name, (parameters, lr, betas) in trainables.items()
        }
        self._recent: dict[str, list[Tensor]] = defaultdict(list)

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return list(self.adams.values())

    def transfer_batch_to_device(self, batch: Turn, device: torch.device, dataloader_idx: int) -> Turn:
        """Collected steps stay on the host, and `_sample` moves the batches."""
        return batch

    def training_step(self, turn: Turn) -> None:
        if turn.collected is not None:
            self.progress.agent_steps += turn.collected.numel()
            self.progress.frames += turn.collected.numel() * self.action_repeat
        if turn.sample is not None:
            self.update(turn.sample)

    def update(self, sample: Sampler) -> None:
        """One RL update, then a step of each objective that is due. It reads no tensor's value on the host."""
        with self._autocast():
            batch = self.agent.prepare(self._sample(sample, self.agent.batch_size, self.agent.n_step))
            batch = self.intrinsic_reward(batch)
        for name in self.intrinsic_reward.bonuses:
            self._recent[f"bonus/{name}"].append(batch["bonus", name].mean())

        losses = self.agent.losses(batch, self.progress.updates)
        # Autocast is left between losses, or it would keep its copies of the weights past their update.
        while named_loss := self._autocast()(next)(losses, None):
            self._descend(*named_loss)

        for name, objective in self.objectives.items():
            if self.progress.updates % objective.every == 0:
                with self._autocast():
                    loss = objective(*objective.prepare(self._sample(sample, objective.batch_size, 1)))
                self._descend(name, loss)
                objective.after_step()
        self.progress.updates += 1

    @property
    def metric_names(self) -> list[str]:
        bonuses = [f"bonus/{name}" for name in self.intrinsic_reward.bonuses]
        return [*(f"loss/{name}" for name in self.adams), *bonuses, *self.agent.diagnostics()]

    def recent_metrics(self, clear: bool = True) -> dict[str, float]:
        """The mean of each loss and bonus since the last clearing call, and the agent's diagnostics.

        Raises:
            UserError: if one of them is not finite.
        """
        means = {name: torch.stack(values).mean() for name, values in self._recent.items()}
        metrics = {name: float(value) for name, value in (means | self.agent.diagnostics()).items()}
        if broken := [name for name, value in metrics.items() if not math.isfinite(value)]:
            raise UserError(
                f"Not finite by frame {self.progress.frames}: {', '.join(broken)}. The last checkpoint, if any, is "
                "from before that. Check the environment's rewards, or start a new run with a lower learning rate."
            )
        if clear:
            self._recent.clear()
        return metrics

    def training_state(self) -> dict[str, Any]:
        optimizers = {name: adam.state_dict() for name, adam in self.adams.items()}
        return {"state_dict": self.state_dict(), "optimizers": optimizers, "progress": asdict(self.progress)}

    def load_training_state(self, state: Mapping[str, Any]) -> None:
        self.load_state_dict(state["state_dict"])
        for name, adam in self.adams.items():
            adam.load_state_dict(state["optimizers"][name])
        self.progress = Progress(**state["progress"])

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def _sample(self, sample: Sampler, batch_size: int, n_step: int) -> TensorDictBase:
        batch = sample(batch_size, n_step)
        if self.device.type == "cpu":
            return batch
        return batch.pin_memory().to(self.device, non_blocking=True)

    def _descend(self, name: str, loss: Tensor) -> None:
        adam = self.adams[name]
        # Naming the inputs skips the gradients of weights that the loss only passes through.
        loss.backward(inputs=adam.param_groups[0]["params"])
        adam.step()
        adam.zero_grad()
        self._recent[f"loss/{name}"].append(loss.detach().float())
