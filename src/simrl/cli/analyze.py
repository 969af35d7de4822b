"""`simrl analyze`."""

from argparse import Namespace
from pathlib import Path

from simrl.errors import UserError
from simrl.runs import RunFolder


def run(options: Namespace) -> None:
    if options.steps < 1:
        raise UserError(f"--steps is {options.steps}, but it should be at least 1.")
    for run_dir in options.run_dir:
        RunFolder(run_dir).check()
    from simrl.experiment.analyze import analyze

    out = Path(options.out).expanduser() if options.out else RunFolder(options.run_dir[0]).path / "analysis"
    for title, correlation in analyze(options.run_dir, out, options.steps, options.trust).items():
        print(f"{title}: the rank correlation between the bonus and 1/√N is {correlation:.2f}")
    print(f"The plots are in {out}")
