"""`simrl export`."""

from argparse import Namespace
from pathlib import Path

from simrl.runs import RunFolder


def run(options: Namespace) -> None:
    folder = RunFolder(options.run_dir)
    folder.check()
    from simrl.deploy import export, load_policy

    out = Path(options.out).expanduser() if options.out else folder.path / "policy.pt2"
    policy = load_policy(folder.path, options.trust)
    export(policy, out)
    shape = ", ".join(map(str, policy.observation_shape))
    print(f"{out}, from frame {policy.frames:,}, maps uint8 pixels of shape (batch, {shape}) to {policy.action_space}.")
