"""`simrl eval`."""

from argparse import Namespace

from simrl.runs import RunFolder


def run(options: Namespace) -> None:
    folder = RunFolder(options.run_dir)
    folder.check()
    from simrl.evaluation.evaluate import evaluate
    from simrl.evaluation.results import table

    names = ("modes", "episodes", "data_dir", "video_dir", "workers", "clips", "device")
    settings = {name: value for name in names if (value := getattr(options, name)) is not None}
    print(table(evaluate(folder.path, options.wandb, options.trust, **settings)))
    print(f"Every episode is in {folder.evaluations}")
