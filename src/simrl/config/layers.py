"""Reads the layers of a config and merges them. Later layers win."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simrl.errors import UserError, suggest

Tree = dict[str, Any]

PRESETS = Path(__file__).parent.parent / "presets"
NAMED_MAPS = ("objectives", "bonuses")
MOST_BYTES, MOST_DEPTH = 100_000, 32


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
        if isinstance(value, str) and value.startswith(("[", "{")):
            value = parse_yaml(f"value: {value}", f"--{key}")["value"]
        for part in reversed(key.split(".")):
            value = {part: value}
        _merge(tree, _tidy(value))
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


def parse_yaml(text: str, origin: str) -> Tree:
    """The mapping in `text`, with `${...}` left as it is."""
    try:
        depth = 0
        for event in yaml.parse(text):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                raise UserError(f"{origin} is nested more than {MOST_DEPTH} levels deep.")
            if depth == 0 and isinstance(event, yaml.ScalarEvent) and event.value:
                raise UserError(f"{origin} must hold `key: value` lines, with a space after each colon.")
        tree = OmegaConf.to_container(OmegaConf.create(text))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line} is not valid YAML: {error.problem}. Correct that line.") from error
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise UserError(f"{origin} is not valid YAML: {str(error).splitlines()[0]}") from error
    if not isinstance(tree, dict):
        raise UserError(f"{origin} must hold `key: value` lines, not a list.")
    return _tidy(tree)


def _layers(source: str | Path, folder: Path, including: tuple[Path, ...]) -> Iterator[tuple[Path, Tree]]:
    """What `source` extends, then `source` itself."""
    path = PRESETS / f"{source}.yaml" if source in preset_names() else (folder / Path(source).expanduser()).resolve()
    if path in including:
        raise UserError(f"{path} extends itself.")
    if not path.is_file():
        raise UserError(f"'{source}' is neither a preset nor a file. {suggest(str(source), preset_names())}")
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is larger than {MOST_BYTES // 1000} kB, which is too large for a config.")
    try:
        layer = parse_yaml(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    parents = layer.pop("extends", None) or []
    for parent in parents if isinstance(parents, list) else [parents]:
        yield from _layers(str(parent), path.parent, (*including, path))
    yield path, layer


def _tidy(node: Any) -> Any:
    """Reads Python's `None` as null, and Lightning's `init_args` as if its keys stood beside it."""
    if isinstance(node, list | tuple):
        return [_tidy(item) for item in node]
    if not isinstance(node, dict):
        return None if node in ("None", "null") else node
    tree = {str(key): _tidy(value) for key, value in node.items()}
    arguments = tree.pop("init_args") if isinstance(tree.get("init_args"), dict) else {}
    return tree | arguments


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
    """An overlay's `when`: settings for each component of a class or at a key, and under `also` for the whole config."""
    for path, component in components(tree):
        rule = rules.get(str(component["class_path"]), {}) | rules.get(path, {})
        _merge(tree, rule.pop("also", {}))
        _merge(component, rule)
