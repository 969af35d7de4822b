"""A run folder may be a stranger's."""

import shutil
import sys
from pathlib import Path

import pytest
import torch
import yaml
from stored_runs import SIM

from simrl.runs import RunFolder

RUN = RunFolder("run")
MODULE = "open('imported', 'w').close()\nfrom simrl.augment import RandomOverlay as Thing\n"


@pytest.fixture(autouse=True)
def strangers_run(isolated, monkeypatch):
    shutil.copytree(Path(__file__).parent / "stored/2-sim", "run")
    (RUN.path / "stranger.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("stranger", None)


def edit(key, value):
    tree = node = RUN.read_config() | {"import_dirs": [str(RUN.path.absolute())]}
    *parents, last = key.split(".")
    for parent in parents:
        node = node[parent]
    node[last] = value
    RUN.config.write_text(yaml.safe_dump(tree))


@pytest.mark.parametrize(
    ("key", "value", "module"),
    [
        ("objectives.barlow.augment.class_path", "stranger.Thing", "stranger"),
        ("env.class_path", "stranger.Thing", "stranger"),
        ("task", "gym:stranger:Light-v0", "stranger"),
        (
            "agent.augment",
            {"class_path": "simrl.augment.Compose", "steps": [{"class_path": "stranger.Thing"}]},
            "stranger",
        ),
        ("view", {"init_args": {"class_path": "stranger.Thing"}}, "stranger"),
        ("view.class_path", "simrl.augment.images.Path", "simrl.augment.images"),
        ("view.class_path", "simrl.runs.RunFolder", "simrl.runs"),
        ("view.class_path", "torch.package.PackageImporter", "torch.package"),
    ],
)
def test_other_code_is_not_imported_unless_trusted(refusal, key, value, module):
    edit(key, value)
    for command in ("eval", "analyze"):
        assert f"add: --trust {module}\n" in refusal(command, "run", "--trust", "strange")
    assert f"other code: {module}" in refusal("fit", *SIM, "--run_dir", "run")
    assert not Path("imported").exists()


def test_trusted_code_runs(simrl):
    edit("objectives.barlow.augment.class_path", "stranger.Thing")
    assert "train" in simrl("eval", "run", "--episodes", 1, "--trust", "stranger") and Path("imported").exists()


def test_torchs_layers_need_no_trust_and_the_folder_stays_off_the_import_path(simrl):
    edit("objectives.barlow.view", {"class_path": "torch.nn.Identity"})
    assert "train" in simrl("eval", "run", "--episodes", 1) and str(RUN.path.absolute()) not in sys.path


def test_a_checkpoint_that_holds_an_object_is_not_unpickled(refusal):
    torch.save(RUN.read_checkpoint() | {"extra": RUN}, RUN.checkpoint)
    assert "damaged" in refusal("eval", "run")


def test_a_config_that_expands_without_end_is_refused(refusal):
    levels = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20))]
    for text in ("\n".join(levels), "a: &a [*a]"):
        RUN.config.write_text(text)
        for command in (("eval", "run"), ("fit", "--config", RUN.config)):
            assert "config.yaml" in refusal(*command)
