"""DMC-GB2's camera turns, as rotation matrices in the camera's own frame."""

import numpy as np

POSES = 100
# Degrees: the largest sideways turn, and the range of the up-and-down one.
SHIFT_LIMITS = {"cartpole": (8, -10, 10), "finger": (6, -6, 12), "ball_in_cup": (6, -6, 12)}
WALKER_SHIFT_LIMITS = (10, -10, 10)

# Consecutive episodes take every pose once, in an order that leaves a short evaluation unbiased.
_ROLL_ORDER, _SHIFT_ORDER = (np.random.default_rng(seed).permutation(POSES) for seed in (0, 1))


def roll(episode: int, hard: bool) -> np.ndarray:
    """A turn about the line of sight by one of 100 even steps in ±180° (hard) or ±90°."""
    return _rotation(2, (180 if hard else 90) * (2 * _ROLL_ORDER[episode % POSES] / POSES - 1))


def shift(episode: int, hard: bool, domain: str) -> np.ndarray:
    """A tilt to one of 100 points on the edge of a rectangle of angles, which is 1.5 times smaller if not hard."""
    side, low, high = np.divide(SHIFT_LIMITS.get(domain, WALKER_SHIFT_LIMITS), 1 if hard else 1.5)
    along = 4 * _SHIFT_ORDER[episode % POSES] / POSES
    sideways = np.interp(along, range(5), [-side, side, side, -side, -side])
    upwards = np.interp(along, range(5), [low, low, high, high, low])
    return _rotation(1, sideways) @ _rotation(0, upwards)


def _rotation(axis: int, degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, (0, 1))
