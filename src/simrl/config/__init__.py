"""From presets, YAML files and command-line settings to a checked `Config`."""

from simrl.config.layers import preset_names
from simrl.config.schema import Config, load_config

__all__ = ["Config", "load_config", "preset_names"]
