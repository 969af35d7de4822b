"""DMC-GB's green screen."""

import numpy as np

GREEN = (0.2, 0.8, 0.2)
UNSEEN, KEPT, KEYED = 0, 1, 2

# A verdict for each 24-bit colour, filled in as colours appear. A scene has few, so most pages are never touched.
_verdicts = np.zeros(2**24, np.uint8)


def is_green(frame: np.ndarray) -> np.ndarray:
    """(H, W) of an (H, W, 3) uint8 frame: hue in 100°–185°, saturation ≥ 80/255 and value ≥ 70/255."""
    wide = frame.astype(np.intp)
    codes = wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]
    verdicts = _verdicts.take(codes)
    if (unseen := verdicts == UNSEEN).any():
        _verdicts[codes[unseen]] = verdicts[unseen] = np.where(_in_key(frame[unseen]), KEYED, KEPT)
    return verdicts == KEYED


def _in_key(colours: np.ndarray) -> np.ndarray:
    """Rounds as `colorsys` does, like DMC-GB, which decides the colours that lie exactly on a bound."""
    channels = colours.T / 255
    value = channels.max(0)
    chroma = value - channels.min(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        red, green, blue = (value - channels) / chroma
        saturation = chroma / value
    hue = np.select([red == 0, green == 0], [blue - green, 2 + red - blue], 4 + green - red) / 6 % 1 * 360
    return (hue >= 100) & (hue <= 185) & (saturation * 255 >= 80) & (value * 255 >= 70)
