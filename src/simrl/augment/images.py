"""Sources of overlay images. A source makes one image from a random generator; `ImagePool` batches them."""

import math
import os
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from simrl.errors import UserError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm", ".pgm")
MOST_FAILURES_IN_A_ROW = 100


class ImageSource:
    """Subclass this to supply overlay images of your own."""

    def image(self, random: np.random.Generator, height: int, width: int) -> Image.Image:
        """An RGB image of this size that depends on `random` alone. It is called from several threads."""
        raise NotImplementedError


class DeadLeaves(ImageSource):
    """Generated images that need no download: opaque shapes with power-law sizes, dropped on one another.

    The "dead leaves" model gives the edges at every scale that natural images have. It stands in for Places365.
    """

    SHAPES = 120

    def image(self, random: np.random.Generator, height: int, width: int) -> Image.Image:
        side = max(height, width)
        # Colours scatter around a few per image, as they do in a scene.
        palette = random.uniform(0, 255, (random.integers(2, 7), 3))
        colours = palette[random.integers(len(palette), size=self.SHAPES)] * random.uniform(0.4, 1.3, (self.SHAPES, 1))
        colours = (colours + random.normal(0, random.uniform(5, 50), colours.shape)).clip(0, 255).astype(int)
        radii = np.sort(side / random.uniform(1.5, 30, self.SHAPES))[::-1, None]
        centres = random.uniform(0, (width, height), (self.SHAPES, 2))
        extents = radii * np.exp(random.normal(0, 0.5, (self.SHAPES, 2)))
        boxes = np.hstack([centres - extents, centres + extents])
        triangles = (centres[:, None] + radii[:, None] * random.normal(0, 1.2, (self.SHAPES, 3, 2))).reshape(-1, 6)
        kinds = random.choice(3, self.SHAPES, p=random.dirichlet(np.ones(3)))

        image = Image.new("RGB", (width, height), tuple(palette[0].astype(int).tolist()))
        canvas = ImageDraw.Draw(image)
        painters = (canvas.ellipse, canvas.rectangle, canvas.polygon)
        for kind, box, triangle, colour in zip(*(a.tolist() for a in (kinds, boxes, triangles, colours)), strict=True):
            painters[kind](triangle if kind == 2 else box, tuple(colour))
        return image


class ImageFolder(ImageSource):
    """Random resized crops, flipped half the time, of the images in a folder and its subfolders.

    The folder is listed on first use. Other files are ignored, and an unreadable image is skipped with a warning.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(path).expanduser()

    def __len__(self) -> int:
        return int(self._listing[2][-1])

    def image(self, random: np.random.Generator, height: int, width: int) -> Image.Image:
        folders, names, ends = self._listing
        for _ in range(MOST_FAILURES_IN_A_ROW):
            index = random.integers(ends[-1])
            folder = np.searchsorted(ends, index, side="right")
            file = Path(folders[folder], os.fsdecode(names[folder][index - ends[folder]]))
            try:
                return _random_resized_crop(file, random, height, width)
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
                warnings.warn(f"Skipping the unreadable image {file}: {error}", stacklevel=1)
        raise UserError(f"The images in {self.path} cannot be read, for example {file}. Check or replace them.")

    @cached_property
    def _listing(self) -> tuple[list[str], list[np.ndarray], np.ndarray]:
        """The subfolders, their images' names packed as bytes (22 MB for Places365), and the running image count."""
        if not self.path.is_dir():
            raise UserError(f"The image folder {self.path} does not exist.")
        folders, names, visited = [], [], set()
        for folder, subfolders, files in os.walk(self.path, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            images = [os.fsencode(name) for name in files if name.lower().endswith(IMAGE_SUFFIXES) and name[0] != "."]
            if images:
                folders.append(folder)
                names.append(np.sort(images))
        if not folders:
            raise UserError(f"The folder {self.path} holds no images. Add some ({', '.join(IMAGE_SUFFIXES)}).")
        return folders, names, np.cumsum([len(group) for group in names])


def _random_resized_crop(file: Path, random: np.random.Generator, height: int, width: int) -> Image.Image:
    """8–100% of the area, with an aspect ratio from 3/4 to 4/3."""
    area, aspect = random.uniform(0.08, 1), math.exp(random.uniform(math.log(3 / 4), math.log(4 / 3)))
    with Image.open(file) as opened:
        # A JPEG decodes several times as fast at the smallest scale that still fills the output.
        opened.draft("RGB", (math.ceil(width / area**0.5), math.ceil(height / area**0.5)))
        # Pillow would clip 16-bit grey to white.
        image = (opened.point(lambda value: value / 257) if opened.mode == "I;16" else opened).convert("RGB")
    across = min(image.width, math.sqrt(area * image.width * image.height * aspect))
    down = min(image.height, math.sqrt(area * image.width * image.height / aspect))
    left, top = random.uniform(0, (image.width - across, image.height - down))
    box = (left, top, min(left + across, image.width), min(top + down, image.height))
    image = image.resize((width, height), Image.Resampling.BILINEAR, box)
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else image
