"""Environments that step together, each in a process of its own if there are several workers."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from types import TracebackType
from typing import Any

import gymnasium
import numpy as np

from simrl.envs.gl import keep_mesa_single_threaded
from simrl.errors import UserError

Outcome = tuple[np.ndarray, float, bool]


class EnvPool:
    """`size` slots for environments. With `parallel`, they simulate and render at the same time."""

    def __init__(self, size: int, parallel: bool) -> None:
        self.slots: list[_Slot | _RemoteSlot] = [_RemoteSlot() if parallel else _Slot() for _ in range(size)]

    def __len__(self) -> int:
        return len(self.slots)

    def open(self, make: Callable[[], gymnasium.Env]) -> None:
        """Replaces every environment with a new one from `make`, which must pickle."""
        self._call("open", dict.fromkeys(range(len(self)), make))

    def reset(self, seeds: Sequence[int]) -> dict[int, np.ndarray]:
        """Starts an episode in each of the first `len(seeds)` slots, and gives the observations by slot."""
        return self._call("reset", dict(enumerate(seeds)))

    def step(self, actions: Mapping[int, np.ndarray]) -> dict[int, Outcome]:
        """Steps the slots that have an action, and gives (observation, reward, done) by slot."""
        return self._call("step", actions)

    def __enter__(self) -> "EnvPool":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        for slot in self.slots:
            slot.close()

    def _call(self, method: str, arguments: Mapping[int, Any]) -> dict[int, Any]:
        for index, argument in arguments.items():
            self.slots[index].send(method, argument)
        return {index: self.slots[index].receive() for index in arguments}


class _Slot:
    def __init__(self) -> None:
        self.env: Any = None

    def send(self, method: str, argument: Any) -> None:
        self.result = getattr(self, method)(argument)

    def receive(self) -> Any:
        return self.result

    def open(self, make: Callable[[], gymnasium.Env]) -> None:
        self.close()
        self.env = make()

    def reset(self, seed: int) -> np.ndarray:
        return self.env.reset(seed=seed)[0]

    def step(self, action: np.ndarray) -> Outcome:
        observation, reward, terminated, truncated, _ = self.env.step(action)
        return observation, float(reward), terminated or truncated

    def close(self) -> None:
        if self.env is not None:
            self.env.close()
            self.env = None


class _RemoteSlot:
    def __init__(self) -> None:
        # A forked child would inherit the parent's OpenGL state without its threads, and hang.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self.process.start()
        far_end.close()

    def send(self, method: str, argument: Any) -> None:
        # `receive` reports a worker that has died.
        with contextlib.suppress(ConnectionError):
            self.pipe.send((method, argument))

    def receive(self) -> Any:
        try:
            result = self.pipe.recv()
        except (EOFError, ConnectionError) as error:
            raise UserError(
                "An evaluation worker died. A script must call simrl under `if __name__ == '__main__':`, and each "
                "worker needs memory. With eval.workers=1 there are no workers."
            ) from error
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self.pipe.close()
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection) -> None:
    # The parent decides when to stop; a scheduler or Ctrl-C signals the whole process group.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    keep_mesa_single_threaded()
    slot = _Slot()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, argument = pipe.recv()
            try:
                result = getattr(slot, method)(argument)
            except Exception as error:
                result = error
            pipe.send(result)
    slot.close()
