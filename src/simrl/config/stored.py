"""Reads the config of a run folder, which may be a stranger's, without running code that the user has not trusted."""

import inspect
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from torch import nn, optim

from simrl.augment import ImageSource
from simrl.config.arguments import find_class
from simrl.config.layers import components
from simrl.envs.settings import GYM_PREFIX
from simrl.errors import UserError
from simrl.runs import RunFolder
from simrl.yaml_files import Tree

COMPONENT_PACKAGES = (
    *("simrl.agents", "simrl.augment", "simrl.bonuses", "simrl.nn", "simrl.objectives"),
    *("torch.nn", "torch.optim"),
)


def read_trusted_config(folder: RunFolder, trust: Collection[str] = ()) -> Tree:
    """The folder's config, if all the code that it names is a component of simrl or torch, or is in `trust`.

    Args:
        trust: modules, with their submodules. They are looked for in the current folder and the run's `import_dirs`.
    """
    tree = folder.read_config()
    trust = [trust] if isinstance(trust, str) else trust
    own = list(own_modules(tree))
    if untrusted := [module for module in dict.fromkeys(own) if not _within(module, trust)]:
        flags = " ".join(f"--trust {module}" for module in untrusted)
        raise UserError(f"{folder.config} names code that is not simrl's. If you trust it to run here, add: {flags}")
    if own and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    # On the import path, a stranger's folder could answer any optional import of any library.
    return tree if own else tree | {"import_dirs": []}


def own_modules(tree: Tree) -> Iterator[str]:
    """The modules that building `tree` would import or call into, other than simrl's and torch's components."""
    if (task := str(tree.get("task"))).startswith(GYM_PREFIX) and task.count(":") > 1:
        yield task.split(":")[1]
    for path, spec in components(tree):
        module = str(spec["class_path"]).rpartition(".")[0]
        if not (_within(module, COMPONENT_PACKAGES) and _is_component(find_class(spec["class_path"], path))):
            yield module


def _is_component(found: type) -> bool:
    """False for a class that a component's module merely imports, such as `Path`."""
    defined_there = _within(getattr(inspect.getmodule(found), "__name__", ""), COMPONENT_PACKAGES)
    return defined_there and issubclass(found, nn.Module | optim.Optimizer | ImageSource)


def _within(module: str, packages: Collection[str]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
