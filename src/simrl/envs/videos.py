"""Backgrounds: clips that give (size, size, 3) uint8 frames without end."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from simrl.errors import UserError

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".gif")


@dataclass(frozen=True)
class VideoFile:
    """A video that loops. It is decoded as it plays, so its length costs neither time nor memory."""

    path: Path

    def frames(self, size: int) -> Iterator[np.ndarray]:
        import av
        from av.video.reformatter import VideoReformatter

        converter = VideoReformatter()
        while True:
            empty = True
            try:
                # Given a name, FFmpeg would read one with a colon as an address.
                with self.path.open("rb") as file, av.open(file, "r") as video:
                    for frame in video.decode(video=0):
                        empty = False
                        yield resize(Image.fromarray(converter.reformat(frame, format="rgb24").to_ndarray()), size)
            except (av.FFmpegError, OSError, IndexError) as error:
                cause = getattr(error, "strerror", "it has no video stream")
                raise UserError(f"The video {self.path} cannot be decoded: {cause}. Replace or remove it.") from error
            if empty:
                raise UserError(f"The video {self.path} has no frames. Replace or remove it.")


@dataclass(frozen=True)
class SyntheticVideo:
    """A camera drifting over a marbled texture. It shares nothing with the dead leaves of the training overlays."""

    seed: int

    def frames(self, size: int) -> Iterator[np.ndarray]:
        random = np.random.default_rng(self.seed)
        texture = _marble(random, side := 256)
        speeds, phases = random.uniform(0.01, 0.05, 4), random.uniform(0, 2 * math.pi, 4)
        for step in itertools.count():
            across, down, zoom, turn = np.sin(speeds * step + phases)
            scale = side * (0.35 + 0.08 * zoom) / size
            cos, sin = scale * math.cos(turn / 2), scale * math.sin(turn / 2)
            left = side * (0.5 + 0.18 * across) - (cos - sin) * size / 2
            top = side * (0.5 + 0.18 * down) - (sin + cos) * size / 2
            yield _sample(texture, size, (cos, -sin, left, sin, cos, top))


Clip = VideoFile | SyntheticVideo


def find_videos(folder: Path) -> list[VideoFile]:
    """The videos in a folder and its subfolders, in natural order (2 before 10)."""
    if not folder.is_dir():
        raise UserError(f"The video folder {folder} does not exist.")
    paths = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()]
    if not paths:
        raise UserError(f"The folder {folder} holds no videos. Add some ({', '.join(VIDEO_SUFFIXES)}).")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    return [VideoFile(path) for path in paths]


def resize(image: Image.Image, size: int) -> np.ndarray:
    """Bilinear without antialiasing, as DMC-GB resizes. `Image.resize` would blur first."""
    return _sample(image, size, (image.width / size, 0, 0, 0, image.height / size, 0))


def _sample(image: Image.Image, size: int, affine: tuple[float, ...]) -> np.ndarray:
    return np.asarray(image.transform((size, size), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR))


def _marble(random: np.random.Generator, side: int) -> Image.Image:
    """Stripes bent by 1/f noise, through a random colour ramp."""
    frequency = np.hypot(np.fft.fftfreq(side, 1 / side)[:, None], np.fft.rfftfreq(side, 1 / side)).clip(min=2)
    spectrum = np.exp(2j * math.pi * random.random(frequency.shape)) / frequency ** random.uniform(1.6, 2.4)
    noise = np.fft.irfft2(spectrum)
    slope = random.normal(0, 3 / side, 2)
    level = np.add.outer(slope[0] * np.arange(side), slope[1] * np.arange(side)) + 0.3 * noise / noise.std()
    stops = random.uniform(0, 255, (6, 1)) * 0.6 + random.uniform(0, 255, (6, 3)) * 0.4
    ramp = np.stack([np.interp(np.arange(256), np.arange(6) * 256 / 6, shade, period=256) for shade in stops.T], -1)
    return Image.fromarray(ramp.astype(np.uint8)[(level * 256).astype(int) % 256])
