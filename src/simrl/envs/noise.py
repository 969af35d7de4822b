"""The two image noises of the Dynamic Bottleneck paper, as functions of a frame and as a Gymnasium wrapper."""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import Any, Literal

import gymnasium
import numpy as np

Noise = Literal["none", "box", "pixel", "sticky"]
FrameNoise = Callable[[np.ndarray, np.random.Generator], np.ndarray]

BOXES_ACROSS, FEWEST_BOXES, MOST_BOXES = 8, 3, 12
BOX_DEVIATION, PIXEL_DEVIATION = 76.5, 80.0


def box_noise(frame: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Adds N(0, 76.5²), wrapping around as uint8, to 3 to 12 distinct square cells of an (H, W, C) uint8 frame.

    Eight cells span the shorter side, so an Atari frame has 80 cells of 20×20 pixels.
    """
    height, width, channels = frame.shape
    side = max(1, min(height, width) // BOXES_ACROSS)
    rows, columns = height // side, width // side
    cells = random.permutation(rows * columns)[: random.integers(FEWEST_BOXES, MOST_BOXES + 1)]
    noisy = frame.copy()
    tiles = noisy[: rows * side, : columns * side].reshape(rows, side, columns, side, channels)
    tiles[cells // columns, :, cells % columns] += _draw(_wrapped_normal(), (len(cells), side, side, channels), random)
    return noisy


def pixel_noise(frame: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Replaces every value that is 0 in a uint8 frame with max(N(0, 80²), 0), up to 255."""
    return frame + (frame == 0) * _draw(_rectified_normal(), frame.shape, random)


def added_pixel_noise(frame: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """`pixel_noise` for scenes that have no black: adds the same draws to every value, up to 255."""
    return frame + np.minimum(255 - frame, _draw(_rectified_normal(), frame.shape, random))


FRAME_NOISES: dict[str, FrameNoise] = {"box": box_noise, "pixel": pixel_noise}


class NoisyFrames(gymnasium.ObservationWrapper):
    """Applies `noise` to each (H, W, C) uint8 frame. It follows the reset's seed, and takes no draw of the game's."""

    def __init__(self, env: gymnasium.Env, noise: FrameNoise) -> None:
        super().__init__(env)
        self.noise, self._random = noise, np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        if seed is not None:
            (self._random,) = np.random.default_rng(seed).spawn(1)
        return super().reset(seed=seed, options=options)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return self.noise(observation, self._random)


def _draw(quantiles: np.ndarray, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    # Looking bytes up in a table of quantiles is several times as fast as drawing floats and rounding them.
    return quantiles.take(random.integers(len(quantiles), size=shape, dtype=np.uint16))


@cache
def _normal_quantiles() -> np.ndarray:
    return np.array([*map(NormalDist().inv_cdf, ((np.arange(2**16) + 0.5) / 2**16).tolist())])


@cache
def _wrapped_normal() -> np.ndarray:
    return (BOX_DEVIATION * _normal_quantiles()).astype(np.int16).astype(np.uint8)


@cache
def _rectified_normal() -> np.ndarray:
    return (PIXEL_DEVIATION * _normal_quantiles()).clip(0, 255).astype(np.uint8)
