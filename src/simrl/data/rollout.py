"""The steps that an on-policy agent learns from."""

import torch
from tensordict import TensorDictBase
from torch import Tensor


def empty_rollout(step: TensorDictBase, length: int) -> TensorDictBase:
    """Room for `length` steps like the (envs,) `step`, as (envs, length). Stacks lie channels-last."""

    def room(field: Tensor) -> Tensor:
        layout = torch.channels_last if field.ndim == 4 else torch.contiguous_format
        rows = torch.empty(len(field) * length, *field.shape[1:], dtype=field.dtype, memory_format=layout)
        return rows.unflatten(0, (-1, length))

    return step.apply(room, batch_size=[len(step), length])  # type: ignore[return-value]


def take_steps(steps: TensorDictBase, numbers: Tensor) -> TensorDictBase:
    """`steps[numbers]` of a flattened rollout, copying each stack as one block."""

    def take(field: Tensor) -> Tensor:
        if field.ndim != 4:
            return field.index_select(0, numbers)
        return field.movedim(1, -1).index_select(0, numbers).movedim(-1, 1)

    return steps.apply(take, batch_size=[len(numbers)])  # type: ignore[return-value]
