"""Reads YAML as plain data, within limits."""

from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simrl.errors import UserError

Tree = dict[str, Any]

MOST_BYTES, MOST_DEPTH = 100_000, 32


def read_yaml(path: Path) -> Tree:
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is larger than {MOST_BYTES // 1000} kB, which is too large for a config.")
    try:
        return parse_yaml(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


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
    return tidy(tree)


def tidy(node: Any) -> Any:
    """Reads Python's `None` as null, and Lightning's `init_args` as if its keys stood beside it."""
    if isinstance(node, list | tuple):
        return [tidy(item) for item in node]
    if not isinstance(node, dict):
        return None if node in ("None", "null") else node
    tree = {str(key): tidy(value) for key, value in node.items()}
    arguments = tree.pop("init_args") if isinstance(tree.get("init_args"), dict) else {}
    return tree | arguments


def dotted(tree: Tree, prefix: str = "") -> Tree:
    """The leaves of nested mappings, under keys such as `agent.critic_lr`. A `class_path` precedes its arguments."""
    leaves: Tree = {}
    for key, value in sorted(tree.items(), key=lambda item: item[0] != "class_path"):
        leaves |= dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return leaves
