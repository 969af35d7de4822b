"""Replays a function's GPU work in one launch. Launched one by one, an update's kernels leave the GPU mostly idle."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import nn

# The first call may compile, tune kernels and allocate state, and the second may do so again for that state.
REHEARSALS = 2
PLAIN_LAYERS = (
    *(nn.Linear, nn.Conv2d, nn.LayerNorm, nn.BatchNorm1d, nn.ReLU, nn.LeakyReLU, nn.Flatten, nn.Identity),
    *(nn.Sequential, nn.ModuleList, nn.ModuleDict),
)

_intercept: ContextVar[Callable[[Callable[[], Any]], Any] | None] = ContextVar("intercept", default=None)


def from_host[Data](fetch: Callable[[], Data]) -> Data:
    """`fetch()`, which a `Graphed` function calls again before every replay.

    It must give a tensor or TensorDict of one shape on the device, depend on nothing that the function computes, and
    draw only from the host's random streams.
    """
    intercept = _intercept.get()
    return fetch() if intercept is None else intercept(fetch)


def is_capturable(network: nn.Module) -> bool:
    """Whether every part is known to do its host work through `from_host`. A replay would skip any other."""
    return all(
        getattr(part, "capturable", type(part).__module__.startswith("simrl.") or type(part) in PLAIN_LAYERS)
        for part in network.modules()
    )


class Graphed[Result]:
    """Calls `function` as it is at first, and from then on replays it as a CUDA graph, with the same random draws.

    Each replay overwrites the last one's result. The tensors that the function reads must stay where they are.

    Args:
        function: it takes its changing inputs through `from_host`, and reads no value back.
        pool: a `torch.cuda.graph_pool_handle()`, to share memory with graphs whose results are already used.
    """

    def __init__(self, function: Callable[[], Result], pool: Any = None) -> None:
        self.function, self.pool, self.calls = function, pool, 0
        self._inputs: list[tuple[Callable[[], Any], Any]] = []
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self) -> Result:
        self.calls += 1
        if self.calls <= REHEARSALS:
            self._inputs.clear()
            with _intercepting(self._note_input):
                return self.function()
        if self.calls == REHEARSALS + 1:
            buffers = (buffer for _, buffer in self._inputs)
            with _intercepting(lambda _: next(buffers)), torch.cuda.graph(self._graph, self.pool):
                self._result = self.function()
        for fetch, buffer in self._inputs:
            buffer.copy_(fetch(), non_blocking=True)
        self._graph.replay()
        return self._result

    def _note_input(self, fetch: Callable[[], Any]) -> Any:
        data = fetch()
        self._inputs.append((fetch, data.clone()))
        return data


@contextmanager
def _intercepting(handler: Callable[[Callable[[], Any]], Any]) -> Iterator[None]:
    token = _intercept.set(handler)
    try:
        yield
    finally:
        _intercept.reset(token)
