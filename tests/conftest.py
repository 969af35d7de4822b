import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from simrl.cli import main

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Tiny tensors gain nothing from threads, and the tests run in parallel.
torch.set_num_threads(1)
os.environ.update(OMP_NUM_THREADS="1", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
OFFICIAL_DATA = Path(os.environ["SIMRL_DATA_DIR"]).absolute() if "SIMRL_DATA_DIR" in os.environ else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test is seeded, works in a folder of its own, and finds no downloaded data by default."""
    torch.manual_seed(0)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIMRL_DATA_DIR", str(tmp_path / "no-data"))


@pytest.fixture
def dmcgb():
    if not OFFICIAL_DATA:
        pytest.skip("set SIMRL_DATA_DIR to a copy of DMC-GB's files")
    return OFFICIAL_DATA


@pytest.fixture
def simrl(capsys):
    """Runs the command line in this process, and gives what it printed."""

    def run(*arguments):
        capsys.readouterr()
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture
def refusal(capsys):
    """Runs a command that must fail briefly, and gives its message."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        message = capsys.readouterr().err.partition("simrl: ")[2]
        assert stop.value.code == 2
        assert 1 <= len(message.splitlines()) <= 3
        return message

    return run
