"""Recolours a loaded dm_control scene, with the pixels that recompiling its XML would give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simrl.envs.chroma import GREEN

Colors = Mapping[str, Sequence[float]]

DEFAULT_COLORS = {"grid_rgb1": (0.1, 0.2, 0.3), "self_rgb": (0.7, 0.5, 0.3), "skybox_rgb": (0.4, 0.6, 0.8)}


def synthetic_colors(count: int = 100, deviation: float = 0.2) -> list[Colors]:
    """A fixed table drawn with the statistics of `color_hard`: the default colours plus clipped Gaussian noise."""
    random = np.random.default_rng(0)
    table: list[Colors] = []
    for _ in range(count):
        entry = {name: random.normal(colour, deviation).clip(0, 1) for name, colour in DEFAULT_COLORS.items()}
        entry["grid_rgb2"] = (entry["grid_rgb1"] + 0.1).clip(0, 1)
        table.append({name: colour.tolist() for name, colour in entry.items()})
    return table


def paint(physics: Any, colors: Colors, sky: bool = True, floor: bool = True) -> None:
    """Applies one entry of a colour table: to the `self` material and, if asked, the sky and the floor."""
    physics.named.model.mat_rgba["self", :3] = colors["self_rgb"]
    if floor:
        _set_texture(physics, "grid", _compile("materials", rgb1=colors["grid_rgb1"], rgb2=colors["grid_rgb2"]))
    if sky:
        _set_texture(physics, "skybox", _compile("skybox", rgb1=colors["skybox_rgb"]))


def paint_green(physics: Any, texture: str) -> None:
    """Turns all of a texture, `skybox` or `grid`, into the green screen's colour."""
    _set_texture(physics, texture, (255 * np.array(GREEN, np.float32)).astype(np.uint8))


def _compile(asset: str, **colors: Sequence[float]) -> np.ndarray:
    """The (N, 3) texels of the texture in one of the suite's shared files, with other colours."""
    import mujoco
    from dm_control.suite import common

    spec = mujoco.MjSpec.from_string(common.ASSETS[f"./common/{asset}.xml"].decode())
    for attribute, colour in colors.items():
        setattr(spec.textures[0], attribute, colour)
    return spec.compile().tex_data.reshape(-1, 3)


def _set_texture(physics: Any, name: str, texels: np.ndarray) -> None:
    import mujoco

    model = physics.model
    number = model.name2id(name, "texture")
    start, length = model.tex_adr[number], 3 * model.tex_height[number] * model.tex_width[number]
    model.tex_data[start : start + length].reshape(-1, 3)[:] = texels
    with physics.contexts.gl.make_current() as context:
        context.call(mujoco.mjr_uploadTexture, model.ptr, physics.contexts.mujoco.ptr, number)
