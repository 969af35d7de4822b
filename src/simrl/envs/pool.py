"""Gymnasium environments that step together, spread over processes if there are several workers."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any

import gymnasium
import numpy as np

from simrl.envs.batch import EnvBatch, Outcome
from simrl.envs.gl import keep_mesa_single_threaded
from simrl.errors import STOP_SIGNALS, UserError


class EnvPool(EnvBatch):
    """`size` slots for environments from `make_env`. With one worker, they all run in this process."""

    def __init__(self, size: int, workers: int = 1) -> None:
        workers = min(size, workers)
        self._owners = np.arange(size) * workers // size
        self._hosts: list[_Host | _RemoteHost] = [_RemoteHost() if workers > 1 else _Host() for _ in range(workers)]

    def __len__(self) -> int:
        return len(self._owners)

    def open(self, make: Callable[[], gymnasium.Env]) -> None:
        """Replaces every environment with a new one from `make`, which must pickle if there are several workers."""
        self._call("open", np.arange(len(self)), [make] * len(self))

    def reset(self, slots: np.ndarray, seeds: Sequence[int]) -> np.ndarray:
        return np.stack(self._call("reset", slots, seeds))

    def step(self, slots: np.ndarray, actions: np.ndarray) -> Outcome:
        return Outcome(*map(np.array, zip(*self._call("step", slots, actions), strict=True)))

    def close(self) -> None:
        for host in self._hosts:
            host.close()

    def _call(self, method: str, slots: np.ndarray, arguments: Sequence[Any] | np.ndarray) -> list[Any]:
        jobs: dict[int, dict[int, Any]] = {}
        for slot, argument in zip(slots.tolist(), arguments, strict=True):
            jobs.setdefault(self._owners[slot], {})[slot] = argument
        for owner, job in jobs.items():
            self._hosts[owner].send(method, job)
        return [result for owner in jobs for result in self._hosts[owner].receive()]


class _Host:
    def __init__(self) -> None:
        self.envs: dict[int, gymnasium.Env] = {}

    def send(self, method: str, job: dict[int, Any]) -> None:
        self.results = [getattr(self, method)(slot, argument) for slot, argument in job.items()]

    def receive(self) -> list[Any]:
        return self.results

    def open(self, slot: int, make: Callable[[], gymnasium.Env]) -> None:
        if slot in self.envs:
            self.envs.pop(slot).close()
        self.envs[slot] = make()

    def reset(self, slot: int, seed: int) -> np.ndarray:
        return self.envs[slot].reset(seed=seed)[0]

    def step(self, slot: int, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self.envs[slot].step(action)
        return observation, float(reward), bool(terminated), bool(truncated)

    def close(self) -> None:
        while self.envs:
            self.envs.popitem()[1].close()


class _RemoteHost:
    def __init__(self) -> None:
        # A forked child would inherit the parent's OpenGL state without its threads, and hang.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self.process.start()
        far_end.close()

    def send(self, method: str, job: dict[int, Any]) -> None:
        # `receive` reports a worker that has died.
        with contextlib.suppress(ConnectionError):
            self.pipe.send((method, job))

    def receive(self) -> list[Any]:
        try:
            result = self.pipe.recv()
        except (EOFError, ConnectionError) as error:
            raise UserError(
                "An environment's worker died. A script must call simrl under `if __name__ == '__main__':`, and each "
                "worker needs memory. With env.workers=1 and eval.workers=1 there are no workers."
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
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    keep_mesa_single_threaded()
    host = _Host()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, job = pipe.recv()
            try:
                host.send(method, job)
            except Exception as error:
                pipe.send(error)
            else:
                pipe.send(host.receive())
    host.close()
