"""Fetches, verifies and reads the official files of the DMControl Generalization Benchmark."""

import csv
import hashlib
import http.client
import os
import pickle
import shlex
import urllib.request
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from simrl.envs.colors import Colors
from simrl.errors import UserError
from simrl.files import write_atomically

URL = (
    "https://raw.githubusercontent.com/nicklashansen/dmcontrol-generalization-benchmark/"
    "ff9c0aa8d47685ed972414c67f1b7225e37ff85e/src/env/data"
)
MOST_BYTES = 200_000_000
ARRAY_PARTS = ("numpy._core.multiarray._reconstruct", "numpy.ndarray", "numpy.dtype", "_codecs.encode")


@cache
def manifest() -> dict[str, dict[str, str]]:
    """The hashes of each official file, by its path."""
    with Path(__file__).with_name("dmcgb_manifest.tsv").open(newline="") as file:
        return {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}


def data_folder(data_dir: str | Path | None = None) -> Path:
    """Where the files are: `data_dir` or a DMC-GB checkout there, else `SIMRL_DATA_DIR`, else the user's cache."""
    folder = Path(data_dir or os.environ.get("SIMRL_DATA_DIR") or "~/.cache/simrl/dmcgb").expanduser()
    return in_checkout if (in_checkout := folder / "src/env/data").is_dir() else folder


def is_official(name: str, content: bytes) -> bool:
    hashes = manifest()[name]
    if hashes["sha256"] != "-":
        return hashlib.sha256(content).hexdigest() == hashes["sha256"]
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == hashes["git_blob"]


def official_files(mode: str, data_dir: str | Path | None) -> tuple[list[Path], int]:
    """The verified files of an official mode that are present, and how many there are in all."""
    folder = data_folder(data_dir)
    names = [name for name in manifest() if name.startswith(mode)]
    present = [name for name in names if (folder / name).is_file()]
    command = "simrl data dmcgb" + (f" --data_dir {shlex.quote(str(folder))}" if data_dir else "")
    if not present:
        raise UserError(
            f"{mode} needs DMC-GB's files, which are not in {folder}.\nRun: {command}\n"
            f"Or point --data_dir at a copy, or use {mode.split('_')[0]}_synth, which needs no download."
        )
    for name in present:
        if not is_official(name, (folder / name).read_bytes()):
            raise UserError(
                f"{folder / name} is corrupt, or is not DMC-GB's file.\nTo replace it, run: {command}\n"
                "For videos of your own, use the mode video_folder with --video_dir."
            )
    return sorted((folder / name for name in present), key=lambda path: (len(path.name), path.name)), len(names)


def read_colors(path: Path) -> list[Colors]:
    """A colour table: a pickled list of dicts of NumPy arrays, read without running code from it."""
    with path.open("rb") as file:
        # PyTorch's old format, which it loads only unsafely, puts three pickles of headers first.
        *_, table = (_ArraysOnly(file).load() for _ in range(4))
    return [{name: colour.tolist() for name, colour in entry.items()} for entry in table]


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if f"{module}.{name}" not in ARRAY_PARTS:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of a NumPy array")
        return super().find_class(module, name)


def download(folder: Path, url: str = URL) -> Iterator[str]:
    """Fetches each file that is missing or wrong, and yields every file's name once it is verified."""
    for name in manifest():
        path = folder / name
        if not (path.is_file() and is_official(name, path.read_bytes())):
            content = _fetch(f"{url.rstrip('/')}/{name}")
            if not is_official(name, content):
                raise UserError(f"{name} from {url} was cut off or altered: its hash is wrong. Run the command again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as file:
                file.write(content)
        yield name


def _fetch(address: str) -> bytes:
    try:
        with urllib.request.urlopen(address, timeout=60) as response:
            return response.read(MOST_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        advice = "Check the connection and run the command again; it keeps the files that it has."
        raise UserError(f"Could not download {address}: {error}\n{advice}") from error
