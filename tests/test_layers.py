"""Imports point down only."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from toys import OFF_POLICY, ON_POLICY

import simrl

SOURCE = Path(simrl.__file__).parent
LAYERS = [
    ["errors", "bounds", "files", "yaml_files", "migrations", "runs"],
    ["functional"],
    ["nn", "augment"],
    ["agents", "objectives", "bonuses"],
    ["transforms", "data", "envs"],
    ["config"],
    ["training"],
    ["evaluation", "report"],
    ["experiment", "deploy"],
    ["grid"],
    ["cli", "__init__", "__main__"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
LOWEST_USER = {"tensordict": "agents", "torchrl": "agents", "lightning": "training", "wandb": "training"}
LOWEST_USER |= dict.fromkeys(["gymnasium", "dm_control", "mujoco", "av"], "envs")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in SOURCE.rglob("*.py"):
        level = LEVEL[path.relative_to(SOURCE).parts[0].removesuffix(".py")]
        for name in imports(path):
            package, _, rest = name.partition(".")
            needed = rest.split(".")[0] if package == "simrl" else LOWEST_USER.get(package, "errors")
            if needed != "__version__" and LEVEL[needed] > level:
                upward.append(f"{path.relative_to(SOURCE)} imports {name}")
    assert upward == []


def test_the_learner_names_no_method():
    tree = ast.parse((SOURCE / "training/learner.py").read_text())
    words = {
        str(getattr(node, field, "")).lower() for node in ast.walk(tree) for field in ("id", "attr", "name", "value")
    }
    assert "agent" in words and not words & {
        *OFF_POLICY,
        *ON_POLICY,
        "barlow",
        "barlowtwins",
        "learningprogress",
        "critic",
        "actor",
    }


@pytest.mark.parametrize(
    ("blocked", "modules"),
    [
        ("lightning pytorch_lightning mujoco dm_control", "objectives bonuses agents transforms data envs.pixel_env"),
        ("lightning mujoco dm_control tensordict torchrl gymnasium", "functional nn augment"),
        ("torch numpy", "cli envs"),
    ],
)
def test_components_import_with_heavy_libraries_blocked(blocked, modules):
    code = f"import sys; sys.modules.update(dict.fromkeys({blocked.split()}))\n"
    code += "".join(f"import simrl.{module}\n" for module in modules.split())
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
