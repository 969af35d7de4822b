"""The speed baseline for `db`: Breakout under box noise at the paper's size, written the plain way.

Gymnasium's own Atari wrappers in a `SyncVectorEnv`, eager float32 and simrl's networks. It is for timing only, and
needs opencv-python-headless. It prints JSON: the seconds per agent step of one rollout and its updates.
"""

import json
import time

import ale_py
import gymnasium
import numpy as np
import torch
from gymnasium import wrappers
from torch.nn.functional import one_hot

from simrl.agents import Actions
from simrl.nn import NatureEncoder, PolicyAndValue
from simrl.objectives import DynamicBottleneck

ENVS, STEPS, EPOCHS, MINIBATCHES, ACTIONS = 128, 128, 3, 8, 4


def box_noise(frame: np.ndarray) -> np.ndarray:
    frame = frame.copy()
    for cell in np.random.choice(80, np.random.randint(3, 13), replace=False):
        top, left = 20 * (cell // 8), 20 * (cell % 8)
        frame[top : top + 20, left : left + 20] += np.random.normal(0, 76.5, (20, 20, 3)).astype(int).astype(np.uint8)
    return frame


def make_env() -> gymnasium.Env:
    env = gymnasium.make("ALE/Breakout-v5", frameskip=1, repeat_action_probability=0)
    env = wrappers.AtariPreprocessing(env, screen_size=(160, 210), grayscale_obs=False)
    env = wrappers.GrayscaleObservation(wrappers.TransformObservation(env, box_noise, env.observation_space))
    return wrappers.FrameStackObservation(wrappers.ResizeObservation(env, (84, 84)), 4)


def main() -> None:
    gymnasium.register_envs(ale_py)
    envs = gymnasium.vector.SyncVectorEnv([make_env] * ENVS)
    policy = torch.nn.Sequential(NatureEncoder(), PolicyAndValue(512, ACTIONS, discrete=True))
    db = DynamicBottleneck(NatureEncoder(), 512, Actions(ACTIONS, discrete=True))
    policy_adam, db_adam = (torch.optim.Adam(network.parameters(), 1e-4) for network in (policy, db))
    pixels = torch.zeros(STEPS + 1, ENVS, 4, 84, 84, dtype=torch.uint8)
    pixels[0] = torch.from_numpy(envs.reset(seed=0)[0])
    actions, (log_probs, values, bonuses) = torch.zeros(STEPS, ENVS, ACTIONS), torch.zeros(3, STEPS, ENVS)

    def iterate(steps: int, epochs: int) -> None:
        with torch.no_grad():
            for step in range(steps):
                distribution, values[step] = policy(pixels[step].float())
                actions[step] = one_hot(chosen := distribution.sample().argmax(-1), ACTIONS)
                log_probs[step] = distribution.log_prob(actions[step])
                bonuses[step] = db.surprise({"pixels": pixels[step].float(), "action": actions[step]})
                pixels[step + 1] = torch.from_numpy(envs.step(chosen.numpy())[0])
            advantages, next_value, running = torch.zeros(STEPS, ENVS), policy(pixels[steps].float())[1], 0
            for step in reversed(range(steps)):
                running = advantages[step] = bonuses[step] + 0.99 * next_value - values[step] + 0.99 * 0.95 * running
                next_value = values[step]
            targets, advantages = advantages + values, (advantages - advantages.mean()) / advantages.std()
        for _ in range(epochs):
            for part in torch.randperm(ENVS).chunk(MINIBATCHES):
                before, after, action, old, advantage, target = (
                    field[:steps, part].flatten(0, 1).float()
                    for field in (pixels, pixels[1:], actions, log_probs, advantages, targets)
                )
                distribution, value = policy(before)
                ratio = (distribution.log_prob(action) - old).exp()
                loss = -torch.min(ratio * advantage, ratio.clamp(0.9, 1.1) * advantage) + (value - target) ** 2 / 2
                policy_adam.zero_grad()
                (loss - 0.001 * distribution.entropy()).mean().backward()
                policy_adam.step()
                db_adam.zero_grad()
                db(before, action, after).backward()
                db_adam.step()
            db.after_epoch()
        pixels[0] = pixels[steps]

    iterate(steps=4, epochs=1)
    start = time.perf_counter()
    iterate(STEPS, EPOCHS)
    print(json.dumps({"seconds_per_step": round((time.perf_counter() - start) / (ENVS * STEPS), 6)}))


if __name__ == "__main__":
    main()
