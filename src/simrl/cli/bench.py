"""`simrl bench`."""

import json
from argparse import Namespace

from simrl.config import load_config
from simrl.errors import UserError


def run(options: Namespace) -> None:
    if options.steps < 2 or options.steps % 2:
        raise UserError(f"--steps is {options.steps}, but it should be even and at least 2: steps are timed in pairs.")
    config = load_config(options.config, options.overrides)
    if options.print_config:
        print(config.to_yaml(), end="")
        return
    from simrl.experiment.bench import bench

    result = bench(config, options.steps)
    print(
        f"{result['seconds_per_step']:.4g} s per agent step on {result['device']} in {result['precision']}.\n"
        f"The whole run, {result['frames']:,} frames, would take {result['hours']:.3g} hours, "
        f"{result['memory_gb']:.1f} GB of memory and {result['disk_gb']:.1f} GB of disk."
    )
    print(json.dumps(result))
