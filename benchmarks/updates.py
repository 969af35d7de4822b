"""Times each preset's update alone, and compares its arithmetic with this machine's fastest matrix product.

python benchmarks/updates.py [sim sac ...] [--config cpu] [--set agent.batch_size=32] [--profile]
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from tensordict import TensorDict
from torch.utils.flop_counter import FlopCounterMode

from simrl.agents import OnPolicyAgent
from simrl.config import load_config, preset_names
from simrl.config.layers import OVERLAYS
from simrl.data import FrameReplay
from simrl.data.rollout import empty_rollout
from simrl.envs.settings import make_env
from simrl.training.assembly import build_learner
from simrl.training.hardware import tune_process
from simrl.training.learner import Learner

PRESETS = [name for name in preset_names() if name not in OVERLAYS]


def backward_flops(gradient: torch.Size, _: torch.Size, weight: torch.Size, *rest: Any, **__: Any) -> int:
    """PyTorch counts a grouped convolution's weight gradient as if it had one group."""
    to_input, to_weight, _ = rest[-1]
    return 2 * math.prod(gradient) * math.prod(weight[1:]) * (to_input + to_weight)


BACKWARD_FLOPS = {torch.ops.aten.convolution_backward: backward_flops}


def seconds(action: Callable[[], object], device: torch.device, rounds: int) -> list[float]:
    moments = []
    for _ in range(rounds + 1):
        action()
        if device.type == "cuda":
            torch.cuda.synchronize()
        moments.append(time.perf_counter())
    return torch.tensor(moments, dtype=torch.float64).diff().tolist()


def peak(learner: Learner) -> float:
    """FLOP/s of a large matrix product in the learner's precision."""
    matrix = torch.randn(2048, 2048, device=learner.device, dtype=torch.bfloat16 if learner.bf16 else torch.float32)
    return 2 * 2048**3 / statistics.median(seconds(lambda: matrix @ matrix, learner.device, 10))


def random_steps(learner: Learner, shape: tuple[int, ...], count: int) -> TensorDict:
    stacks = torch.randint(256, (count + 1, *shape), dtype=torch.uint8)
    running = torch.zeros(count, 1, dtype=torch.bool)
    after = {"pixels": stacks[1:], "reward": torch.rand(count, 1), "done": running, "terminated": running}
    return TensorDict({"pixels": stacks[:-1], "action": learner.agent.actions.random(count), "next": after}, [count])


def work(learner: Learner, shape: tuple[int, ...], frame_stack: int) -> tuple[Callable[[], object], int]:
    """A function that makes some updates, and their number."""
    agent = learner.agent
    if not isinstance(agent, OnPolicyAgent):
        replay = FrameReplay(2000, shape, agent.actions.size, frame_stack)
        replay.extend(random_steps(learner, shape, 256))
        return lambda: [learner.update(replay.sample) for _ in range(2)], 2
    # Two minibatches of the usual size, for the usual epochs.
    agent.envs, agent.minibatches = 2 * agent.envs // agent.minibatches, 2
    step = random_steps(learner, shape, agent.envs)
    step.update({key: value.cpu() for key, value in agent.explore(step["pixels"].to(learner.device)).items()})
    rollout = empty_rollout(step, agent.rollout_steps)
    for index in range(agent.rollout_steps):
        rollout[:, index] = step
    return lambda: learner.learn(rollout), 2 * agent.epochs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=PRESETS)
    parser.add_argument("--config", nargs="+", default=[], help="overlays")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="also print the costliest operations")
    options = parser.parse_args()
    tune_process()
    for preset in options.presets:
        on_policy = "PPO" in load_config([preset], {"task": "maze"}).agent["class_path"]
        settings = {"task": "ALE/Breakout" if on_policy else "walker-walk"}
        config = load_config([preset, *options.config], settings | dict(pair.split("=") for pair in options.set))
        with make_env(config.task, config.env) as env:
            learner = build_learner(config, env)
        update, count = work(learner, env.observation_space.shape, config.env.frame_stack)
        with FlopCounterMode(display=False, custom_mapping=BACKWARD_FLOPS) as counter:
            update()
        if not on_policy:
            # The heap is still growing, and each new page costs a fault.
            seconds(update, learner.device, 1)
        flops = counter.get_total_flops() / count
        each = statistics.median(seconds(update, learner.device, options.rounds)) / count
        share = flops / each / (fastest := peak(learner))
        print(
            f"{preset}: {1e3 * each:.1f} ms, {flops / 1e9:.1f} GFLOP, {share:.0%} of {fastest / 1e9:.0f} GFLOP/s",
            flush=True,
        )
        if options.profile:
            with torch.profiler.profile() as profile:
                update()
            for event in sorted(profile.key_averages(), key=lambda event: -event.self_cpu_time_total)[:20]:
                print(f"  {event.self_cpu_time_total / 1e3 / count:7.2f} ms {event.count / count:6.1f}× {event.key}")


if __name__ == "__main__":
    main()
