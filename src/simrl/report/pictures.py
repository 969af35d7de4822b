"""Clips and contact sheets of (H, W, 3) uint8 frames."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SMALLEST_SIDE, GAP = 96, 4


def save_clip(frames: Sequence[np.ndarray], path: Path) -> None:
    """A looping GIF at 25 frames a second."""
    first, *rest = (_enlarged(frame).quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    path.parent.mkdir(exist_ok=True)
    first.save(path, save_all=True, append_images=rest, duration=40, loop=0)


def save_sheet(rows: Mapping[str, Sequence[np.ndarray]], path: Path) -> None:
    """One labelled row of frames for each entry."""
    font = ImageFont.load_default(14)
    margin = math.ceil(max(map(font.getlength, rows))) + 4 * GAP
    pitch = _enlarged(next(iter(rows.values()))[0]).width + GAP
    sheet = Image.new("RGB", (margin + pitch * max(map(len, rows.values())), GAP + pitch * len(rows)), "white")
    for row, (label, frames) in enumerate(rows.items()):
        ImageDraw.Draw(sheet).text((2 * GAP, (row + 0.5) * pitch), label, "black", font, anchor="lm")
        for column, frame in enumerate(frames):
            sheet.paste(_enlarged(frame), (margin + column * pitch, GAP + row * pitch))
    sheet.save(path)


def _enlarged(frame: np.ndarray) -> Image.Image:
    """Scaled by a whole factor, so that it shows the pixels that the policy gets."""
    factor = math.ceil(SMALLEST_SIDE / len(frame))
    return Image.fromarray(frame.repeat(factor, 0).repeat(factor, 1))
