"""Submits a grid's jobs to SLURM, through submitit."""

import getpass
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simrl.errors import UserError
from simrl.files import write_atomically
from simrl.grid.job import STOPPED, Job
from simrl.yaml_files import Tree

DEFAULTS = {"job_name": "simrl", "time": 24 * 60, "cpus_per_task": 4, "signal_delay_s": 120, "stderr_to_stdout": True}
# SLURM's default limit on an array is 1,001 jobs.
MOST_TIMEOUTS, LARGEST_ARRAY = 100, 1000


def submit(out: Path, jobs: Sequence[Job], settings: Tree) -> None:
    """As job arrays. `settings` are the arguments of submitit's `SlurmExecutor.update_parameters`."""
    try:
        import submitit
    except ImportError as error:
        raise UserError("--slurm needs submitit. Run: pip install submitit") from error
    if not shutil.which("sbatch"):
        raise UserError("There is no sbatch here. Run this on a cluster's login node, or leave out --slurm.")
    executor = submitit.SlurmExecutor(out / "jobs" / ".slurm", max_num_timeout=MOST_TIMEOUTS)
    extra = {"requeue": True} | (settings.get("additional_parameters") or {})
    try:
        executor.update_parameters(**DEFAULTS | settings | {"additional_parameters": extra})
        for first in range(0, len(jobs), LARGEST_ARRAY):
            part = jobs[first : first + LARGEST_ARRAY]
            submitted = executor.submit_array([_Supervisor(job) for job in part])
            ids = _ids(out) | {job.name: each.job_id for job, each in zip(part, submitted, strict=True)}
            with write_atomically(_ids_file(out), "w") as file:
                json.dump(ids, file)
    except (TypeError, ValueError, submitit.core.utils.FailedJobError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"The jobs were not submitted: {cause}\nCheck the grid's `slurm` section.") from error


def queued(out: Path) -> set[str]:
    """The names of the grid's jobs that SLURM still holds, waiting or running."""
    if not (ids := _ids(out)) or not shutil.which("squeue"):
        return set()
    command = ["squeue", "--array", "--noheader", "--format=%i", "--user", getpass.getuser()]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise UserError(f"squeue failed, so it is unknown which runs are queued: {answer.stderr.strip()}")
    held = set(answer.stdout.split())
    return {name for name, number in ids.items() if number in held}


def _ids_file(out: Path) -> Path:
    return out / "jobs" / "slurm_ids.json"


def _ids(out: Path) -> dict[str, str]:
    return json.loads(_ids_file(out).read_text()) if _ids_file(out).exists() else {}


class _Supervisor:
    """What submitit calls. The run is a child process, so that it can finish its update and save before a requeue."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self) -> None:
        # Not every cluster confines a job to its cores.
        child = self.job.start({"OMP_NUM_THREADS": os.environ.get("SLURM_CPUS_PER_TASK", "1"), **os.environ})
        self._pid = child.pid
        # `child.wait()` holds a lock that `checkpoint`, which interrupts it, would wait for.
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        self.job.note_exit(status)
        if status and status not in STOPPED:
            raise RuntimeError(f"{self.job.name} exited with status {status}. See {self.job.log}")

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        os.kill(self._pid, signal.SIGUSR1)
        os.waitpid(self._pid, 0)
        return DelayedSubmission(_Supervisor(self.job))
