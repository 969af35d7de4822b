"""Every setting of a run."""

import dataclasses
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from annotated_types import Ge, Lt, MinLen
from omegaconf import OmegaConf

from simrl.agents import Agent
from simrl.bounds import Count, Positive
from simrl.config.arguments import SUPPLIED, check_arguments, check_component, find_class, with_defaults
from simrl.config.db_weights import db_weight
from simrl.config.layers import NAMED_MAPS, OVERLAYS, components, interpolate, merge_layers, preset_names
from simrl.envs.noise import Noise
from simrl.envs.settings import GYM_PREFIX, EnvSettings, find_task
from simrl.errors import UserError
from simrl.runs import RunFolder
from simrl.yaml_files import Tree

GENERATED_IMAGES = "dead_leaves"

OmegaConf.register_resolver("simrl.db_weight", db_weight, replace=True)


@dataclass(frozen=True)
class RewardSettings:
    extrinsic: float = 1.0
    clip: Positive | None = None


@dataclass(frozen=True)
class ReplaySettings:
    capacity: Count = 500_000
    on_disk: bool = False
    on_device: bool = False
    keep: bool = True
    favour_recent: bool = False


@dataclass(frozen=True)
class WarmupSettings:
    steps: Count = Agent.warmup_steps
    burst: bool = True


@dataclass(frozen=True)
class EvalSettings:
    modes: Annotated[Sequence[str], MinLen(1)] = ("train",)
    episodes: Count = 10
    every: Count | None = None
    clips: bool = True
    workers: Count | None = None


@dataclass(frozen=True)
class WandbSettings:
    project: str | None = None
    entity: str | None = None
    offline: bool = False


@dataclass(frozen=True, kw_only=True)
class Config:
    """A checked config. Components stay as mappings with a `class_path`. The manual explains each setting."""

    name: str | None = None
    task: str
    noise: Noise = "none"
    seed: Annotated[int, Ge(0), Lt(2**63)] = 0
    frames: Count | None = None
    run_dir: Path | None = None
    precision: Literal["auto", "32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    ranks: Count = 1
    compile: bool = False
    overlap: bool = False
    overlay_images: str = GENERATED_IMAGES
    data_dir: Path | None = None
    video_dir: Path | None = None
    checkpoint_minutes: Positive = 10.0
    checkpoint_frames: Count | None = None
    import_dirs: Sequence[Path] = ()
    env: EnvSettings
    view: Tree | None = None
    encoder: Tree
    agent: Tree
    objectives: dict[str, Any] | None = None
    bonuses: dict[str, Any] | None = None
    reward: RewardSettings
    replay: ReplaySettings
    warmup: WarmupSettings
    eval: EvalSettings
    wandb: WandbSettings

    @classmethod
    def from_tree(cls, tree: Tree) -> "Config":
        """Checks every key and value, and fills in the defaults."""
        _extend_import_path(tree)
        tree = check_arguments(cls, tree)
        for name in ("encoder", "agent", *(["view"] if tree["view"] is not None else [])):
            tree[name] = check_component(tree[name], name)
        for section in NAMED_MAPS:
            tree[section] = {
                _checked_name(name, section): check_component(_without_null_encoder(spec), f"{section}.{name}")
                for name, spec in (tree[section] or {}).items()
            }
        if tree["overlay_images"] != GENERATED_IMAGES:
            tree["overlay_images"] = str(Path(tree["overlay_images"]).expanduser().absolute())
        sections: dict[str, Any] = {
            field.name: field.type for field in dataclasses.fields(cls) if dataclasses.is_dataclass(field.type)
        }
        return cls(**tree | {name: section(**tree[name]) for name, section in sections.items()})

    def to_tree(self) -> Tree:
        return dataclasses.asdict(self)

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.to_tree(), sort_keys=False, allow_unicode=True)


def load_config(sources: Sequence[str | Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Merges presets and YAML files in order, then dotted `overrides` such as `{"agent.critic_lr": 3e-4}`.

    Raises:
        UserError: for anything that is unknown, malformed or out of bounds.
    """
    overrides = {key: _plain(value) for key, value in (overrides or {}).items()}
    # Twice, because layers have parts for certain tasks, and the last layer may be the one that names the task.
    task = merge_layers(sources, overrides).get("task")
    tree = merge_layers(sources, overrides, "" if task is None or "${" in str(task) else find_task(str(task)))
    if not {"agent", "encoder"} <= tree.keys():
        raise UserError("No method is chosen. Start with a method's preset, such as --config sim, or `extends: sim`.")
    if _names_own_code(tree) and not tree.get("import_dirs"):
        # Recorded, so that resuming and evaluating find the code from any folder.
        folders = [Path(source).resolve().parent for source in sources if Path(source).is_file()] + [Path.cwd()]
        tree["import_dirs"] = list(dict.fromkeys(map(str, folders)))
    _extend_import_path(tree)
    # The defaults come first, so that `${...}` can name any setting that --print_config shows.
    for path, spec in components(tree):
        if path != "env":
            spec |= with_defaults(find_class(spec["class_path"], path), spec, SUPPLIED)
    if isinstance(warmup := tree.get("warmup") or {}, dict) and isinstance(agent := tree["agent"], dict):
        agent_class = find_class(agent.get("class_path"), "agent")
        tree["warmup"] = {"steps": getattr(agent_class, "warmup_steps", Agent.warmup_steps)} | warmup
    tree = interpolate(with_defaults(Config, tree))
    # `--noise None` is read as null.
    tree["noise"] = tree["noise"] or "none"
    if "task" in tree:
        tree["task"] = find_task(str(tree["task"]))
    if tree["name"] is None and sources and Path(sources[0]).name != RunFolder("").config.name:
        methods = [source for source in sources if source in preset_names() and source not in OVERLAYS]
        tree["name"] = Path(methods[-1] if methods else sources[0]).stem
    if tree.get("run_dir") is None:
        noise = [] if tree["noise"] == "none" else [tree["noise"]]
        parts = [*(Path(source).stem for source in sources), tree.get("task"), *noise, f"seed{tree['seed']}"]
        tree["run_dir"] = "runs/" + re.sub(r"[^\w.-]", "_", "-".join(map(str, parts)))
    return Config.from_tree(tree)


def _extend_import_path(tree: Tree) -> None:
    folders = tree.get("import_dirs") or []
    sys.path += [
        str(path)
        for path in (folders if isinstance(folders, list) else str(folders).split(","))
        if path not in sys.path
    ]


def _without_null_encoder(spec: Any) -> Any:
    """An objective whose `encoder` is null is handed the agent's."""
    return (
        {key: value for key, value in spec.items() if (key, value) != ("encoder", None)}
        if isinstance(spec, dict)
        else spec
    )


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _names_own_code(tree: Tree) -> bool:
    if re.match(f"{GYM_PREFIX}.+:", str(tree.get("task"))):
        return True
    return any(not str(spec["class_path"]).startswith(("simrl.", "torch.")) for _, spec in components(tree))


def _checked_name(name: str, section: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"The name '{name}' in '{section}' may hold only letters, digits, '_' and '-'.")
    return name
