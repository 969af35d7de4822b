"""`simrl fit`."""

from argparse import Namespace

from simrl.config import load_config


def run(options: Namespace) -> None:
    config = load_config(options.config, options.overrides)
    if options.print_config:
        print(config.to_yaml(), end="")
        return
    from simrl.experiment.fit import fit

    fit(config)
