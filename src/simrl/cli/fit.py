"""`simrl fit`."""

import dataclasses
import os
from argparse import Namespace

from simrl.config import Config, load_config


def run(options: Namespace) -> None:
    if "LT_CLI_USED" not in os.environ:
        _fit(options, options.overrides)
        return
    from simrl.training.ranks import launched_by_fabric

    with launched_by_fabric() as settings:
        _fit(options, options.overrides | settings)


def _fit(options: Namespace, overrides: dict[str, str]) -> None:
    config = _as_trial(load_config(options.config, overrides))
    if options.print_config:
        print(config.to_yaml(), end="")
        return
    from simrl.experiment.fit import fit

    fit(config)


def _as_trial(config: Config) -> Config:
    """Under `wandb agent`, a run reports to the sweep's project, from a folder of its own."""
    if not (os.environ.get("WANDB_SWEEP_ID") and (trial := os.environ.get("WANDB_RUN_ID"))):
        return config
    wandb = dataclasses.replace(config.wandb, project=os.environ.get("WANDB_PROJECT", config.wandb.project))
    return dataclasses.replace(config, run_dir=f"{config.run_dir}-{trial}", wandb=wandb)  # type: ignore[arg-type]
