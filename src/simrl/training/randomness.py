"""The global random streams: PyTorch's, and NumPy's and Python's, which users' components may draw from."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


def seed_streams(seed: int) -> None:
    torch.manual_seed(seed)
    np.random.seed(divmod(seed, 2**32))
    random.seed(seed)


def random_state(device: torch.device) -> dict[str, Any]:
    """Every stream's state, in types that load with `weights_only=True`."""
    state = {"torch": torch.get_rng_state(), "python": random.getstate()}
    state["numpy"] = tuple(part.tolist() if isinstance(part, np.ndarray) else part for part in np.random.get_state())
    return state | ({"cuda": torch.cuda.get_rng_state(device)} if device.type == "cuda" else {})


def set_random_state(state: Mapping[str, Any], device: torch.device) -> None:
    """Restores the streams that `state` has, and that this device uses."""
    setters: dict[str, Any] = {"torch": torch.set_rng_state, "python": random.setstate, "numpy": np.random.set_state}
    if device.type == "cuda":
        setters["cuda"] = lambda saved: torch.cuda.set_rng_state(saved, device)
    for name in setters.keys() & state.keys():
        setters[name](state[name])


@contextmanager
def private_random(device: torch.device) -> Iterator[None]:
    """A block whose random draws leave the run's own streams where they were."""
    state = random_state(device)
    try:
        yield
    finally:
        set_random_state(state, device)
