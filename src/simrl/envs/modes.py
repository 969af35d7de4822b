"""Test modes: from a name such as `color_hard+rotate_easy` to what the environment should change."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simrl.envs import dmcgb
from simrl.envs.colors import Colors, synthetic_colors
from simrl.envs.videos import Clip, SyntheticVideo, VideoFile, find_videos
from simrl.errors import UserError, suggest

MODES = (
    *("train", "color_easy", "color_hard", "color_synth"),
    *("video_easy", "video_hard", "video_synth_easy", "video_synth", "video_folder_easy", "video_folder"),
    *("rotate_easy", "rotate_hard", "shift_easy", "shift_hard"),
)


@dataclass(frozen=True)
class Mode:
    """A mode with its files found and checked.

    Attributes:
        colors: the table that each episode draws an entry from.
        clips: the backgrounds, which episodes take in turn.
        green_floor: whether the video replaces the floor as well as the sky.
        rotate: `easy`, `hard` or None.
        shift: `easy`, `hard` or None.
        assets: which clips these are, for the results.
    """

    name: str = "train"
    colors: Sequence[Colors] = ()
    clips: Sequence[Clip] = ()
    green_floor: bool = False
    rotate: str | None = None
    shift: str | None = None
    assets: str = ""


def _spelling(name: str) -> str:
    """The mode's own spelling of its name."""
    parts = [part.strip().lower().replace("-", "_") for part in name.split("+")]
    for part in parts:
        if part not in MODES:
            raise UserError(f"Unknown mode '{part}'. {suggest(part, MODES)}")
    kinds = [part.split("_")[0] for part in parts]
    if len(set(kinds)) < len(kinds) or ("train" in kinds and len(kinds) > 1):
        raise UserError(f"'{name}' does not combine. Join at most one color, one video, one rotate and one shift mode.")
    return "+".join(sorted(parts, key=MODES.index))


def load_mode(name: str, data_dir: str | Path | None = None, video_dir: str | Path | None = None) -> Mode:
    """The mode called `name`: one of `MODES`, or one of each kind joined by `+`.

    Args:
        data_dir: a copy of DMC-GB's files.
        video_dir: the videos of `video_folder` and `video_folder_easy`.
    """
    parts = (name := _spelling(name)).split("+")
    changes: dict[str, Any] = {}
    for part in parts:
        kind = part.split("_")[0]
        if part == "color_synth":
            changes["colors"] = synthetic_colors()
        elif kind == "color":
            changes["colors"] = dmcgb.read_colors(dmcgb.official_files(part, data_dir)[0][0])
        elif kind == "video":
            changes["clips"], changes["assets"] = _clips(part, data_dir, video_dir)
            changes["green_floor"] = not part.endswith("_easy")
        elif kind != "train":
            changes[kind] = part.removeprefix(f"{kind}_")
    return Mode(name, **changes)


def _clips(name: str, data_dir: str | Path | None, video_dir: str | Path | None) -> tuple[Sequence[Clip], str]:
    if name.startswith("video_synth"):
        return [SyntheticVideo(seed) for seed in range(100)], ""
    if name.startswith("video_folder"):
        if video_dir is None:
            raise UserError(f"{name} needs a folder of videos. Pass --video_dir.")
        videos = find_videos(folder := Path(video_dir).expanduser().absolute())
        for video in videos:
            next(video.frames(8))
        return videos, f"{len(videos)} clips from {folder}"
    paths, total = dmcgb.official_files(name, data_dir)
    return [VideoFile(path) for path in paths], f"{len(paths)} of {total} clips"
