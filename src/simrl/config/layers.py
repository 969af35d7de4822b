"""Reads the layers of a config and merges them. Later layers win."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simrl.errors import UserError, suggest
from simrl.runs import RunFolder
from simrl.yaml_files import MOST_DEPTH, Tree, parse_yaml, read_yaml, tidy

PRESETS = Path(__file__).parent.parent / "presets"
OVERLAYS = ("cpu", "debug")
NAMED_MAPS = ("objectives", "bonuses")


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def merge_layers(sources: Sequence[str | Path], overrides: Mapping[str, Any], task: str = "") -> Tree:
    """Merges presets and files in order, each followed by its parts for `task`, then the dotted `overrides`."""
    tree: Tree = {}
    overlay = None
    for path, layer in (found for source in sources for found in _layers(source, Path(), ())):
        if overlay and path.parent == PRESETS and "when" not in layer:
            raise UserError(
                f"'{overlay}' adjusts a method, so it must come after it: --config METHOD --config {overlay}"
            )
        overlay = path.stem if layer.get("when") else overlay
        parts = _checked_rules(layer.pop("when_task", {}), "'when_task' must map patterns of tasks to settings.")
        for part in [layer, *(part for pattern, part in parts.items() if fnmatchcase(task, pattern))]:
            rules = _checked_rules(part.pop("when", {}), "'when' must map class paths to their settings.")
            _merge(tree, part)
            _apply_rules(tree, rules)
    for key, value in overrides.items():
        if key.count(".") > MOST_DEPTH:
            raise UserError(f"A key has more than {MOST_DEPTH} parts: {key[:60]}...")
        if isinstance(value, str) and (value.startswith(("[", "{")) or key.startswith("env.options.")):
            # An environment's options have no annotations to be converted by.
            value = parse_yaml(f"value: {value}", f"--{key}")["value"]
        for name in reversed(key.split(".")):
            value = {name: value}
        _merge(tree, tidy(value))
    return tree


def interpolate(tree: Tree) -> Tree:
    """Resolves each `${...}`."""
    try:
        return OmegaConf.to_container(OmegaConf.create(tree), resolve=True, throw_on_missing=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error


def components(node: Any, path: str = "") -> Iterator[tuple[str, Tree]]:
    """Every mapping with a `class_path` under `node`, with its dotted path."""
    if isinstance(node, dict) and node.get("class_path"):
        yield path, node
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else []
    for key, child in list(children):
        yield from components(child, f"{path}.{key}" if path else str(key))


def _layers(source: str | Path, folder: Path, including: tuple[Path, ...]) -> Iterator[tuple[Path, Tree]]:
    """What `source` extends, then `source` itself."""
    path = PRESETS / f"{source}.yaml" if source in preset_names() else (folder / Path(source).expanduser()).resolve()
    if path in including:
        raise UserError(f"{path} extends itself.")
    if not path.is_file():
        raise UserError(f"'{source}' is neither a preset nor a file. {suggest(str(source), preset_names())}")
    layer = read_yaml(path)
    if path == (folder_of_run := RunFolder(path.parent)).config and folder_of_run.metrics.exists():
        # A run's own config continues that run, also after the folder was moved or copied.
        layer["run_dir"] = str(path.parent)
    parents = layer.pop("extends", None) or []
    for parent in parents if isinstance(parents, list) else [parents]:
        yield from _layers(str(parent), path.parent, (*including, path))
    yield path, layer


def _merge(tree: Tree, layer: Tree, section: str = "") -> None:
    """Mappings merge, but another `class_path` starts afresh. Null removes an objective or a bonus."""
    for key, value in layer.items():
        old = tree.get(key)
        if value is None and section in NAMED_MAPS:
            if key not in tree:
                raise UserError(f"There is no '{section}.{key}' to remove. {suggest(key, tree)}")
            del tree[key]
        elif isinstance(value, dict):
            other_class = isinstance(old, dict) and len({node.get("class_path") for node in (old, value)} - {None}) > 1
            if not isinstance(old, dict) or other_class:
                tree[key] = {}
            _merge(tree[key], value, f"{section}.{key}" if section else key)
        else:
            tree[key] = copy.deepcopy(value)


def _checked_rules(rules: Any, complaint: str) -> dict[str, Tree]:
    if not isinstance(rules, dict) or not all(isinstance(rule, dict) for rule in rules.values()):
        raise UserError(complaint)
    return rules


def _apply_rules(tree: Tree, rules: Mapping[str, Tree]) -> None:
    """An overlay's `when`: settings for components by class or by key, and under `also` for the whole config."""
    for path, component in components(tree):
        rule = rules.get(str(component["class_path"]), {}) | rules.get(path, {})
        _merge(tree, rule.pop("also", {}))
        _merge(component, rule)
