"""The `simrl` command. It imports nothing heavy until a command needs it."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from simrl import __version__
from simrl.errors import UserError, exiting_on_errors, suggest

COMMON_SETTINGS = {
    "task": "domain-task for dm_control, such as walker-walk; ALE/Game; maze; or gym:ID",
    "noise": "none, box, pixel or sticky",
    "seed": "default 0",
    "frames": "the budget in simulator frames, such as 100k",
    "run_dir": "default runs/CONFIGS-TASK-seedN",
    "precision": "auto, 32 or bf16",
    "device": "auto, cpu or cuda",
    "overlay_images": "a folder of images for overlays; by default they are generated",
}
SETTINGS_HELP = "Any other setting can be given as --section.key=value. --print_config lists them all."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}\nSee: {self.prog} --help")


def main(arguments: Sequence[str] | None = None) -> None:
    with exiting_on_errors():
        _run(sys.argv[1:] if arguments is None else list(arguments))


def _run(arguments: list[str]) -> None:
    parser, commands = _parsers()
    if arguments and not arguments[0].startswith("-") and arguments[0] not in commands:
        raise UserError(f"Unknown command '{arguments[0]}'. {suggest(arguments[0], commands)}")
    options, rest = parser.parse_known_args(arguments)
    if "config" in options:
        options.overrides = _overrides(rest) | _overrides_from_flags(options)
    elif options.command == "grid":
        options.overrides = _overrides(rest)
    elif rest:
        flags = [f"--{name}" for name in vars(options) if name not in ("command", "run_dir", "dataset")]
        raise UserError(f"Unknown argument '{rest[0]}'. {suggest(rest[0].split('=')[0], flags)}")
    importlib.import_module(f"simrl.cli.{options.command}").run(options)


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    parser = _Parser(prog="simrl", description="Pixel RL agents that still work when the pictures change.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    summaries = {
        "fit": "train an agent, or continue its run",
        "eval": "score a run's last checkpoint",
        "grid": "train and score methods × tasks × seeds, or what is left of them",
        "report": "build tables, curves and a page from run folders",
        "export": "write a run's policy for torch.export or ONNX",
        "analyze": "plot what exploration runs have learned",
        "bench": "time the training loop, and project the whole run",
        "data": "download and verify a benchmark's files",
        "doctor": "check this machine's renderer and hardware",
    }
    commands = {
        name: subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in summaries.items()
    }
    for command in (commands["fit"], commands["bench"]):
        command.epilog = SETTINGS_HELP
        command.add_argument("--config", action="append", default=[], help="a preset or a YAML file; later ones win")
        for name, explanation in COMMON_SETTINGS.items():
            command.add_argument(f"--{name}", help=explanation)
        command.add_argument("--print_config", action="store_true", help="print the merged config and stop")
    commands["bench"].add_argument("--steps", type=int, default=12, help="timed agent steps, an even number")

    evaluate = commands["eval"].add_argument
    evaluate("run_dir", help="the folder of a fit")
    evaluate("--modes", help="such as train,color_hard,video_hard+rotate_easy; by default the run's own")
    evaluate("--episodes", default=100, help="per mode; default 100")
    evaluate("--data_dir", help="a copy of DMC-GB's files")
    evaluate("--video_dir", help="the videos of the video_folder modes")
    evaluate("--workers", help="rendering processes; by default one per core")
    evaluate("--clips", help="true or false: save a clip of each mode")
    evaluate("--device", help=COMMON_SETTINGS["device"])
    evaluate("--wandb", action="store_true", help="also log to the run's W&B project")

    analyze = commands["analyze"].add_argument
    analyze("run_dir", nargs="+", help="runs of db, icm and the like; the first plays the episode that all are shown")
    analyze("--out", help="default RUN_DIR/analysis")
    analyze("--steps", type=int, default=1000, help="the most steps of that episode; default 1000")

    export = commands["export"].add_argument
    export("run_dir", help="the folder of a fit")
    export("--out", help="ending in .pt2 or .onnx; default RUN_DIR/policy.pt2")
    for add in (evaluate, analyze, export):
        add("--trust", action="append", default=[], metavar="MODULE", help="let the run's config import this module")

    commands["grid"].epilog = "Any setting of every run can be given as --section.key=value."
    grid, action = commands["grid"].add_argument, commands["grid"].add_mutually_exclusive_group().add_argument
    grid("file", help="the grid's YAML file")
    grid("--out", help="where the runs go; by default the file's `out`, or runs/FILE")
    grid("--jobs", help="runs at a time on this machine; by default the file's `jobs`, or 1")
    action("--slurm", action="store_true", help="submit the runs to SLURM")
    action("--status", action="store_true", help="only show where each run stands")
    action("--dry_run", action="store_true", help="only project the hours and the disk")

    commands["report"].add_argument("run_dir", nargs="+", help="run folders, or folders that hold them")
    commands["report"].add_argument("--out", default="report", help="default report")

    commands["data"].add_argument("dataset", choices=["dmcgb"])
    commands["data"].add_argument("--data_dir", help="default $SIMRL_DATA_DIR, or ~/.cache/simrl/dmcgb")
    commands["data"].add_argument("--url", help="a mirror to download from")
    return parser, commands


def _overrides_from_flags(options: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in COMMON_SETTINGS if (value := getattr(options, name)) is not None}


def _overrides(words: list[str]) -> dict[str, str]:
    """Reads `--key=value`, `--key value` and, as true, a bare `--key`."""
    overrides = {}
    while words:
        word = words.pop(0)
        if not word.startswith("--"):
            raise UserError(
                f"Unexpected argument '{word}'. Write a setting as --key=value, and a preset as --config NAME."
            )
        key, equals, value = word[2:].partition("=")
        if not equals:
            value = words.pop(0) if words and not words[0].startswith("--") else "true"
        overrides[key] = value
    return overrides
