"""A run as a policy, in Python and exported."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from toys import DISCRETE_LIGHT, LIGHT, QUICK

from simrl.config import Config
from simrl.deploy import load_policy
from simrl.errors import UserError
from simrl.evaluation.evaluate import load_learner
from simrl.runs import RunFolder

WITHOUT_SIMRL = """
import sys
sys.modules.update(dict.fromkeys(["simrl", "tensordict", "torchrl", "lightning"]))
import numpy, onnxruntime, torch
for name in sys.argv[1:]:
    pixels, expected = numpy.load(f"{name}.npz").values()
    program, session = torch.export.load(f"{name}.pt2").module(), onnxruntime.InferenceSession(f"{name}.onnx")
    for count in (1, len(pixels)):
        batch = pixels[:count]
        for action in (program(torch.tensor(batch)).numpy(), session.run(["action"], {"pixels": batch})[0]):
            assert action.shape == expected[:count].shape
            numpy.testing.assert_allclose(action, expected[:count], rtol=0, atol=1e-4)
"""


def test_exported_policies_act_as_the_agent_does_without_simrl(simrl):
    runs = {
        "crop": ("rad", LIGHT, "--encoder.keypoints=true"),
        "frames": ("simgrl", DISCRETE_LIGHT),
        "whitened": ("ppo", LIGHT),
        "maze": ("ppo", "maze"),
    }
    for name, (method, task, *more) in runs.items():
        simrl("fit", "--config", method, *QUICK, "--task", task, "--run_dir", name, "--eval.clips=false", *more)
        folder = RunFolder(name)
        agent = load_learner(folder, config := Config.from_tree(folder.read_config() | {"device": "cpu"})).agent
        shape = (3 * config.env.frame_stack, config.env.render_size, config.env.render_size)
        pixels = (torch.rand(16, *shape) * torch.rand(16, len(shape[:1]), 1, 1) * 255).byte()
        if task == "maze":
            expected = agent.heads(agent.encoder(pixels))[0].probs.argmax(-1)
        else:
            # The toy's actions are 5 or 6, or from 10 to 30.
            expected = agent.act(pixels).argmax(-1) + 5 if task == DISCRETE_LIGHT else 20 + 10 * agent.act(pixels)
        assert task != LIGHT or expected.std() > 1e-3
        np.savez(name, pixels.numpy(), expected.numpy())
        policy = load_policy(name, trust=["toys"])
        np.testing.assert_allclose(policy.act(pixels[3].numpy()), expected[3], atol=1e-4)
        assert policy.action_space.contains(policy.act(pixels[3].numpy()))
        for suffix in ("pt2", "onnx"):
            assert str(shape[0]) in simrl("export", name, "--out", f"{name}.{suffix}", "--trust", "toys")
    subprocess.run([sys.executable, "-c", WITHOUT_SIMRL, *runs], check=True)


def test_mistakes_in_exporting(simrl, refusal):
    simrl("fit", "--config", "rad", *QUICK)
    assert "--trust toys" in refusal("export", "run")
    assert "must end in .pt2 or .onnx" in refusal("export", "run", "--out", "policy.pt", "--trust", "toys")
    with pytest.raises(UserError, match=r"shape \(9, 28, 28\), not \(9, 24, 24\)"):
        load_policy("run", ["toys"]).act(np.zeros((9, 24, 24), np.uint8))
