"""Replay for stacked frames that stores each frame once."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tensordict import TensorDict, TensorDictBase
from torch import Tensor

from simrl.data.ring import Ring

# An episode has one more frame than transitions. This much room covers episodes of 50 steps or more.
SPARE_FRAMES = 0.02


class FrameReplay:
    """Replay of exactly what the agent saw. A transition holds the numbers of its frames, not the frames.

    With episodes shorter than 50 steps, the frames run out first and fewer than `capacity` transitions are kept.

    Args:
        capacity: the number of transitions kept.
        observation_shape: (C · frame_stack, H, W) of the uint8 stacks, oldest frame first.
        action_size: the length of an action.
        frame_stack: the frames in one observation.
        envs: the environments that step together.
        folder: where to memory-map the frames; they stay in memory if not given.
        device: where the frames stay, without a folder. Sampled stacks are then there, and the rest on the host.
        favour_recent: whether a transition's chance rises linearly from the oldest to the newest, or all are equal.
    """

    def __init__(
        self,
        capacity: int,
        observation_shape: Sequence[int],
        action_size: int,
        frame_stack: int = 3,
        envs: int = 1,
        folder: Path | None = None,
        device: torch.device | None = None,
        favour_recent: bool = False,
    ) -> None:
        channels, height, width = observation_shape
        self.frame_stack, self.envs, self.favour_recent = frame_stack, envs, favour_recent
        capacity = math.ceil(capacity / envs) * envs
        frame = {"pixels": torch.zeros(channels // frame_stack, height, width, dtype=torch.uint8)}
        self.frames = Ring(frame, math.ceil(capacity * (1 + SPARE_FRAMES)) + (frame_stack + 1) * envs, folder, device)
        transition = {
            "frames": torch.zeros(frame_stack + 1, dtype=torch.int64),
            "action": torch.zeros(action_size),
            "reward": torch.zeros(()),
            **{flag: torch.tensor(False) for flag in ("first", "done", "terminated")},
        }
        self.transitions = Ring(transition, capacity)
        self._oldest = 0

    def __len__(self) -> int:
        return self.transitions.written - self._oldest

    @property
    def nbytes(self) -> int:
        """The size when full."""
        return sum(field.nbytes for ring in (self.frames, self.transitions) for field in ring.fields.values())

    def extend(self, rollout: TensorDictBase) -> None:
        """Stores a collector's batch: (T,) from one environment, or (envs, T)."""
        after = (rollout["next", key] for key in ("pixels", "reward", "done", "terminated"))
        columns = [rollout["pixels"], rollout["action"], *after]
        columns = [column.cpu() if rollout.ndim == 2 else column.cpu()[None] for column in columns]
        if len(columns[0]) != self.envs or columns[0].dtype != torch.uint8:
            got = f"{columns[0].dtype} from {len(columns[0])}"
            raise ValueError(f"this replay takes uint8 pixels from {self.envs} environment(s), got {got}")
        for step in zip(*(column.unbind(1) for column in columns), strict=True):
            self._add(*step)

    def sample(self, batch_size: int, n_step: int = 1, first_step: bool = False) -> TensorDict:
        """Draws transitions, with replacement, from torch's generator.

        Returns:
            `pixels` (B, C, H, W), `action` (B, A) and `steps` (B,), which is `n_step` unless the episode or the data
            end sooner. Under `next`: `pixels`, `done` and `terminated` (B, 1) after that many steps, and `reward`
            (B, n_step), which is 0 past them. If asked, `first_step` holds `pixels`, `action` and `next` again, for
            one step.
        """
        if not len(self):
            raise ValueError("the replay is empty")
        read, written = self.transitions.read, self.transitions.written
        start = torch.randint(self._oldest, written, (1 + self.favour_recent, batch_size)).amax(0)
        span = start[:, None] + self.envs * torch.arange(n_step)
        follows = (span < written) & ~read("first", span)
        follows[:, 0] = True
        within = follows.cummin(1).values
        steps = within.sum(1)
        last = start + self.envs * (steps - 1)
        after = {
            "pixels": self._stacks(read("frames", last)[:, 1:]),
            "reward": torch.where(within, read("reward", span), 0),
            "done": read("done", last)[:, None],
            "terminated": read("terminated", last)[:, None],
        }
        before = {"pixels": self._stacks(read("frames", start)[:, :-1]), "action": read("action", start)}
        batch = TensorDict({**before, "steps": steps, "next": after}, batch_size=[batch_size])
        if first_step:
            outcome = {key: read(key, start)[:, None] for key in ("reward", "done", "terminated")}
            successor = after["pixels"] if n_step == 1 else self._stacks(read("frames", start)[:, 1:])
            batch["first_step"] = {**before, "next": {"pixels": successor, **outcome}}
        return batch

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes what was added since the last save, and gives the state that `load` takes."""
        return {"oldest": self._oldest} | {name: ring.save(folder / name) for name, ring in self._rings.items()}

    def prune(self, folder: Path) -> None:
        """Deletes the files that the last `save` does not need. Call it once that state is safely stored."""
        for name, ring in self._rings.items():
            ring.prune(folder / name)

    def load(self, folder: Path, state: dict[str, Any]) -> None:
        """Restores a saved replay into this one, which must be empty and no smaller."""
        self._oldest = state["oldest"]
        for name, ring in self._rings.items():
            ring.load(folder / name, state[name])

    @property
    def _rings(self) -> dict[str, Ring]:
        return {"frames": self.frames, "transitions": self.transitions}

    def _stacks(self, numbers: Tensor) -> Tensor:
        return self.frames.read("pixels", numbers).flatten(-4, -3)

    def _add(
        self, pixels: Tensor, action: Tensor, next_pixels: Tensor, reward: Tensor, done: Tensor, terminated: Tensor
    ) -> None:
        """One step of every environment."""
        continued = [self._continued_stack(env, stack) for env, stack in enumerate(pixels)]
        stacks = [self._store_stack(pixels[env]) if known is None else known for env, known in enumerate(continued)]
        newest = self.frames.append(pixels=next_pixels.unflatten(1, (self.frame_stack, -1))[:, -1])
        self.transitions.append(
            frames=torch.cat([torch.stack(stacks), newest[:, None]], 1),
            action=action.reshape(self.envs, -1),
            reward=reward.flatten(),
            first=torch.tensor([known is None for known in continued]),
            done=done.flatten(),
            terminated=terminated.flatten(),
        )
        self._oldest = max(self._oldest, self.transitions.oldest)
        while self.transitions.read("frames", self._oldest + torch.arange(self.envs)).min() < self.frames.oldest:
            self._oldest += self.envs

    def _continued_stack(self, env: int, stack: Tensor) -> Tensor | None:
        """The numbers of the frames in `stack`, if it is where this environment's last transition left off."""
        last = torch.tensor([self.transitions.written - self.envs + env])
        if not self.transitions.written or self.transitions.read("done", last):
            return None
        numbers = self.transitions.read("frames", last)[0, 1:]
        return numbers if torch.equal(self._stacks(numbers).cpu(), stack) else None

    def _store_stack(self, stack: Tensor) -> Tensor:
        """Stores an episode's first stack, whose repeats of one frame take one row, and gives its frames' numbers."""
        distinct, position = stack.unflatten(0, (self.frame_stack, -1)).unique_consecutive(dim=0, return_inverse=True)
        return self.frames.append(pixels=distinct)[position]
