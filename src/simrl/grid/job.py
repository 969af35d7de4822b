"""One run of a grid, as a process of its own. `python -m simrl.grid.job OUT NAME` is that process."""

import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import filelock

from simrl.errors import STOP_SIGNALS, exiting_on_errors
from simrl.files import write_atomically
from simrl.runs import RunFolder
from simrl.yaml_files import read_yaml

STOPPED = {status for number in STOP_SIGNALS for status in (128 + number, -number)}


class Job:
    """The run in `out/name`. What the grid knows of it lies in `out/jobs/name`.

    Attributes:
        config: the settings that it was last started with.
        log: all that it has printed.
        failure: why it last ended, if that was neither its end nor a stop signal.
    """

    def __init__(self, out: Path, name: str) -> None:
        self.out, self.name, self.folder = out, name, RunFolder(out / name)
        self.notes = out / "jobs" / name
        self.config, self.log, self.failure = (self.notes / file for file in ("run.yaml", "log.txt", "failure.txt"))

    def prepare(self, config: str) -> None:
        self.notes.mkdir(parents=True, exist_ok=True)
        with write_atomically(self.config, "w", encoding="utf-8") as file:
            file.write(config)

    def start(self, environment: Mapping[str, str] | None = None) -> subprocess.Popen:
        self.failure.unlink(missing_ok=True)
        with self.log.open("ab") as log:
            command = [sys.executable, "-u", "-m", "simrl.grid.job", str(self.out), self.name]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)

    def note_exit(self, status: int) -> None:
        if status and status not in STOPPED:
            lines = self.log.read_text(errors="replace").strip().splitlines() or [""]
            # A mistake may take a few lines, of which the first names it.
            said = next((line for line in lines[-3:] if "simrl: " in line), lines[-1]).rpartition("simrl: ")[2]
            cause = f"killed by {signal.Signals(-status).name}" if status < 0 else said
            self.failure.write_text(cause, encoding="utf-8")

    def is_running(self) -> bool:
        if not self.notes.exists():
            return False
        try:
            with self._lock().acquire(blocking=False):
                return False
        except filelock.Timeout:
            return True

    def work(self) -> None:
        """Trains and evaluates what is left. It first waits for any process that an earlier grid left on this run."""
        # SLURM sends this to all processes of a job. It is submitit's, whose handler stops this one in good order.
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        with self._lock():
            from simrl.config import Config
            from simrl.experiment.complete import complete

            complete(Config.from_tree(read_yaml(self.config)))

    def _lock(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.notes / ".lock")


if __name__ == "__main__":
    with exiting_on_errors():
        Job(Path(sys.argv[1]), sys.argv[2]).work()
