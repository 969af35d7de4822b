"""Checks a config against the constructors that it names, and calls them."""

import dataclasses
import functools
import importlib
import inspect
import re
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import pydantic

from simrl.errors import UserError, suggest
from simrl.yaml_files import Tree, parse_yaml

# A constructor that has an argument with one of these names is handed the run's own, unless the config sets it.
SUPPLIED = ("input_shape", "actions", "view", "images", "encoder", "features", "agent")
_STRICT_NUMBERS = pydantic.ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)


def check_arguments(owner: type, given: Any, path: str = "", supplied: Collection[str] = ()) -> Tree:
    """`given` with its values converted and the defaults filled in, still as plain YAML data."""
    if not isinstance(given, dict):
        raise UserError(f"'{path}' must hold `key: value` settings, not {given!r}.")
    parameters, prefix = _parameters(owner), f"{path}." if path else ""
    for key in given:
        if key not in parameters:
            known = [name for name in parameters if name not in supplied]
            raise UserError(f"Unknown key '{prefix}{key}'. {suggest(key, known)}")
    checked, given = {}, with_defaults(owner, given, supplied)
    for name, parameter in parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            checked[name] = check_arguments(parameter.annotation, given[name], prefix + name)  # type: ignore[arg-type]
        elif name in given and given[name] is parameter.default:
            # Not checked, as `size: int = None` is common enough.
            checked[name] = _as_yaml(given[name])
        elif name in given:
            # A bonus's `objective` is written as that objective's name.
            annotation = str if name == "objective" else parameter.annotation
            checked[name] = _check_value(given[name], annotation, prefix + name)
        elif name not in supplied and parameter.default is parameter.empty:
            raise UserError(f"'{prefix}{name}' is not set. Add it to a config, or pass --{prefix}{name}=VALUE.")
    return checked


def with_defaults(owner: type, given: Tree, supplied: Collection[str] = ()) -> Tree:
    """`given`, unchecked, with the constructor's defaults and those of its sections, as far as YAML can hold them."""
    filled = dict(given)
    for name, parameter in _parameters(owner).items():
        if dataclasses.is_dataclass(parameter.annotation) and isinstance(section := given.get(name) or {}, dict):
            filled[name] = with_defaults(parameter.annotation, section)  # type: ignore[arg-type]
        elif name not in supplied and _is_plain(parameter.default):
            filled.setdefault(name, _as_yaml(parameter.default))
    return filled


def check_component(spec: Any, path: str) -> Tree:
    """`check_arguments` for a mapping that names its class in `class_path`."""
    if not isinstance(spec, dict) or "class_path" not in spec:
        raise UserError(f"'{path}' needs a class_path, such as {{class_path: my_module.MyClass}}.")
    arguments = {key: value for key, value in spec.items() if key != "class_path"}
    owner = find_class(spec["class_path"], path)
    return {"class_path": spec["class_path"], **check_arguments(owner, arguments, path, SUPPLIED)}


def build(spec: Tree, path: str, supplies: Mapping[str, Any], **ready: Any) -> Any:
    """Constructs a checked component, and those in its arguments. `ready` replaces arguments of `spec`."""
    owner = find_class(spec["class_path"], path)
    arguments = dict(ready)
    for name, parameter in _parameters(owner).items():
        if name in ready:
            continue
        if name in spec:
            arguments[name] = _build_value(spec[name], parameter.annotation, f"{path}.{name}", supplies)
        elif name in supplies:
            arguments[name] = supplies[name]
        elif parameter.default is parameter.empty:
            raise UserError(f"'{path}.{name}' is not set, and the run's own '{name}' does not exist yet at that point.")
    return owner(**arguments)


def find_class(class_path: Any, path: str) -> type:
    module_name, _, name = str(class_path).rpartition(".")
    if not module_name or module_name.startswith("."):
        raise UserError(f"{path}.class_path must look like module.Class, not '{class_path}'.")
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        advice = "Install it, or put its file beside the config or in the current folder."
        raise UserError(f"{path}.class_path: '{module_name}' does not import ({error}). {advice}") from error
    classes = {key: value for key, value in vars(module).items() if inspect.isclass(value)}
    if name not in classes:
        raise UserError(f"{path}.class_path: {module_name} has no class '{name}'. {suggest(name, classes)}")
    return classes[name]


@functools.cache
def _parameters(owner: type) -> dict[str, inspect.Parameter]:
    """The constructor's named arguments, with those of its parents if it passes `**kwargs` on."""
    found: dict[str, inspect.Parameter] = {}
    for ancestor in owner.__mro__:
        if not inspect.isfunction(constructor := vars(ancestor).get("__init__")):
            continue
        parameters = list(inspect.signature(constructor).parameters.values())[1:]
        for parameter in parameters:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                found.setdefault(parameter.name, parameter.replace(annotation=_annotation(parameter, constructor)))
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def _annotation(parameter: inspect.Parameter, function: Any) -> Any:
    try:
        return typing.get_type_hints(function, include_extras=True).get(parameter.name, Any)
    except NameError:
        # A name imported only for type checkers.
        return Any


def _names_components(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and "class_path" in item for item in items)


def _check_value(value: Any, annotation: Any, path: str) -> Any:
    if not _names_components(value):
        return _as_yaml(_convert(value, annotation, path))
    if isinstance(value, list):
        return [check_component(item, f"{path}.{index}") for index, item in enumerate(value)]
    return check_component(value, path)


def _build_value(value: Any, annotation: Any, path: str, supplies: Mapping[str, Any]) -> Any:
    if not _names_components(value):
        return value if value is None or annotation is Any else _convert(value, annotation, path)
    if isinstance(value, list):
        return [build(item, f"{path}.{index}", supplies) for index, item in enumerate(value)]
    return build(value, path, supplies)


def _convert(value: Any, annotation: Any, path: str) -> Any:
    if annotation is Any:
        is_literal = isinstance(value, str) and re.fullmatch(r"[-+.\d][-+.\deE_]*|[tT]rue|[fF]alse", value)
        return parse_yaml(f"value: {value}", path)["value"] if is_literal else value
    adapter = pydantic.TypeAdapter(tuple[annotation], config=_STRICT_NUMBERS)
    complaints = []
    for reading in _readings(value):
        try:
            (converted,) = adapter.validate_python((reading,))
        except pydantic.ValidationError as error:
            complaints += error.errors()
            continue
        if isinstance(value, bool) and isinstance(converted, int | float) and not isinstance(converted, bool):
            raise UserError(f"{path} is {value!r}, but it should be a number.")
        return converted
    # A reading of the right type that is out of bounds explains more than one of the wrong type.
    complaint = min(complaints, key=lambda found: not found["type"].startswith(("greater", "less")))
    if complaint["type"] == "is_instance_of":
        raise UserError(f"'{path}' needs a class_path, such as {{class_path: my_module.MyClass}}, not {value!r}.")
    raise UserError(f"{path} is {value!r}, but {complaint['msg'].replace('Input', 'it', 1)}.")


def _readings(value: Any) -> Iterator[Any]:
    """What a typed value may mean: itself, a number such as `100k`, a number meant as text, or a list."""
    yield value
    if isinstance(value, str):
        if number := re.fullmatch(r"([-+]?[\d_]*\.?\d+(?:[eE][-+]?\d{1,2})?) ?([kKM]?)", value.strip()):
            yield float(Decimal(number[1].replace("_", "")) * {"": 1, "k": 1000, "K": 1000, "M": 1000_000}[number[2]])
        yield [item.strip() for item in value.split(",") if item.strip()]
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield str(value)
        yield [value]


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def _as_yaml(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value.expanduser().absolute())
    return [_as_yaml(item) for item in value] if isinstance(value, Sequence) and not isinstance(value, str) else value
