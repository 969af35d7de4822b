"""Whether a run fits this machine's memory and disk."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import psutil

from simrl.errors import UserError
from simrl.runs import RunFolder
from simrl.training.loop import Training

# The limit's file by the controller's name, which is also its folder. In version 2 of cgroups that name is empty.
CGROUP_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def check_room(training: Training, folder: RunFolder) -> None:
    footprint = training.footprint
    needed = (
        footprint.replay_in_memory // training.ranks.count + footprint.optimizers
    ) * training.ranks.on_this_machine
    if needed > (available := available_memory()):
        advice = "Pass --replay.on_disk=true, or lower --replay.capacity or --frames."
        raise UserError(
            f"The run needs {size(needed)} more memory, and {size(available)} is available. "
            + ("Lower --agent.envs or --agent.rollout_steps." if training.on_policy else advice)
        )
    existing = next(path for path in (folder.path, *folder.path.parents) if path.exists())
    # In blocks, because the mapped frames are a sparse file.
    written = sum(
        512 * path.stat().st_blocks for path in [*folder.checkpoint.parent.rglob("*"), *folder.mapped_frames.rglob("*")]
    )
    if footprint.disk - written > (free := shutil.disk_usage(existing).free):
        raise UserError(
            f"The run needs {size(footprint.disk - written)} of disk, and {existing} has {size(free)} free. "
            "Choose another --run_dir, or lower --replay.capacity or --frames."
        )


def available_memory(root: Path = Path("/")) -> int:
    """The bytes that this process may still take: the machine's, or fewer in a container or a cluster's job."""
    taken = psutil.Process().memory_info().rss
    return max(0, min([psutil.virtual_memory().available, *(limit - taken for limit in _cgroup_limits(root))]))


def size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _cgroup_limits(root: Path) -> Iterator[int]:
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        for ancestor in (Path(group), *Path(group).parents) if controller in CGROUP_LIMITS else ():
            limit = root / "sys/fs/cgroup" / controller / ancestor.relative_to("/") / CGROUP_LIMITS[controller]
            if limit.exists() and (text := limit.read_text().strip()).isdecimal():
                yield int(text)
