"""The loss weights that Dynamic Bottleneck's authors chose for each game and noise (github.com/Baichenjia/DB)."""

from pathlib import Path
from typing import Any

from simrl.envs.atari import ATARI_PREFIX
from simrl.envs.settings import find_task
from simrl.runs import read_rows


def db_weight(term: str, *, _root_: Any) -> float:
    """`${simrl.db_weight:kl}` is α₁ and `${simrl.db_weight:nce}` is α₃, for the config's task and noise."""
    games = {row["game"]: row for row in read_rows(Path(__file__).with_suffix(".csv"))}
    task = find_task(str(_root_.get("task", "maze")))
    weights = games.get(task.removeprefix(ATARI_PREFIX), games["other"])
    # An unknown noise is reported by name when the config is checked.
    return float(weights.get(f"{_root_.noise}_{term}", weights[f"none_{term}"]))
