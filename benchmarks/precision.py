"""Correlates SIM's reward in bf16 with the same reward in float32, along the start of a run at the paper's size.

python benchmarks/precision.py [--updates 40]
"""

import argparse
import tempfile
from unittest.mock import patch

import numpy as np
import torch
from tensordict import TensorDictBase

from simrl.bonuses import LearningProgress
from simrl.config import load_config
from simrl.runs import RunFolder
from simrl.training.loop import Training

RANDOM_STEPS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=40)
    updates = parser.parse_args().updates
    settings = {"task": "walker-walk", "precision": "bf16", "warmup.steps": RANDOM_STEPS, "warmup.burst": False}
    with Training(load_config(["sim"], settings)) as training, tempfile.TemporaryDirectory() as scratch:
        learner, pairs = training.learner, []
        objective, tuned = learner.objectives["barlow"], learner.intrinsic_reward.bonuses["progress"]
        exact, score = LearningProgress(objective), tuned.forward

        def score_twice(batch: TensorDictBase) -> torch.Tensor:
            with patch.object(objective, "prepare", return_value=objective.prepare(batch)):
                with torch.autocast(learner.device.type, enabled=False):
                    in_float32 = exact(batch.exclude("encoder_features"))
                pairs.append((in_bf16 := score(batch), in_float32))
            return in_bf16

        tuned.forward = score_twice
        training.prepare(RunFolder(scratch), agent_steps=RANDOM_STEPS + updates)
        training.run()
    rewards = np.array(pairs[1:], float)
    for name, part in {"all": rewards, "the second half": rewards[len(rewards) // 2 :]}.items():
        error = np.std(part[:, 0] - part[:, 1])
        print(
            f"{name}: correlation {np.corrcoef(part.T)[0, 1]:.4f}; deviation {part[:, 1].std():.2g}, error {error:.2g}"
        )


if __name__ == "__main__":
    main()
