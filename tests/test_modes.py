import colorsys
import importlib
import itertools
import pickle
import shutil
from xml.etree import ElementTree

import av
import numpy as np
import psutil
import pytest
import torch
from scipy.spatial.transform import Rotation
from toys import LONG

from simrl.envs import cameras
from simrl.envs.chroma import is_green
from simrl.envs.control import ControlEnv, suite_tasks
from simrl.envs.dmcgb import read_colors
from simrl.envs.modes import Mode, load_mode
from simrl.errors import UserError

GREEN = (0.2, 0.8, 0.2)
GREEN_SKY = {("skybox", name): GREEN for name in ("rgb1", "rgb2", "markrgb")}
GREEN_FLOOR = {("grid", name): GREEN for name in ("rgb1", "rgb2", "markrgb")}


def compiled_frame(env, textures, body=None):
    """The env's present state, rendered from its XML compiled afresh with these colours."""
    from dm_control import mujoco

    xml, assets = importlib.import_module(f"dm_control.suite.{env.domain}").get_model_and_assets()
    edited = {}
    for path, text in assets.items():
        root = ElementTree.fromstring(text)
        for (name, attribute), colour in textures.items():
            for element in root.findall(f".//texture[@name='{name}']"):
                element.set(attribute, " ".join(map(str, colour)))
        for element in root.findall(".//material[@name='self']") if body else []:
            element.set("rgba", " ".join(map(str, [*body, 1])))
        edited[path] = ElementTree.tostring(root)
    physics = mujoco.Physics.from_xml_string(xml, edited)
    with physics.reset_context():
        physics.set_state(env.physics.get_state())
    frame = physics.render(env.size, env.size, camera_id=0).copy()
    physics.free()
    return frame


def check_colors(table, task):
    with ControlEnv(task, Mode(colors=(one := [table[0]])), size=100) as env:
        for one[0] in table:
            frame, (entry,) = env.reset()[0], one
            textures = {("grid", "rgb1"): entry["grid_rgb1"], ("grid", "rgb2"): entry["grid_rgb2"]}
            textures["skybox", "rgb1"] = entry["skybox_rgb"]
            assert np.array_equal(frame, compiled_frame(env, textures, entry["self_rgb"]))


@pytest.mark.parametrize("task", ["walker-walk", "cartpole-swingup", "ball_in_cup-catch"])
def test_colours_give_the_pixels_of_a_recompiled_model(task):
    check_colors(load_mode("color_synth").colors[:2], task)


def test_a_colour_table_in_pytorchs_old_format_is_read_without_running_code(tmp_path):
    def table(entry):
        torch.save([entry], tmp_path / "table.pt", _use_new_zipfile_serialization=False)
        return read_colors(tmp_path / "table.pt")

    assert table({"grid_rgb1": np.array([0.1, 0.2, 0.3])}) == [{"grid_rgb1": [0.1, 0.2, 0.3]}]
    with pytest.raises(pickle.UnpicklingError, match="rmtree is not part of a NumPy array"):
        table({"grid_rgb1": shutil.rmtree})


@pytest.mark.parametrize("name", ["color_easy", "color_hard"])
def test_every_official_colour_gives_the_pixels_of_a_recompiled_model(dmcgb, name):
    table = load_mode(name, dmcgb).colors
    assert len(table) == 100
    check_colors(table, "cartpole-swingup")


def keyed(pixel):
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in pixel))
    return 100 <= hue * 360 <= 185 and saturation * 255 >= 80 and value * 255 >= 70


def test_the_key_equals_the_rule_pixel_by_pixel():
    # Multiples of 3 put many colours exactly on the bounds of hue and saturation.
    pixels = [*itertools.product(range(0, 256, 3), range(0, 256, 6), range(0, 256, 6)), (0, 69, 0), (0, 70, 0)]
    expected = [keyed(pixel) for pixel in pixels]
    for _ in ("worked out", "remembered"):
        assert is_green(np.uint8([pixels]))[0].tolist() == expected
    assert 0.1 < np.mean(expected) < 0.3


def write_video(path, shades, size=(48, 32)):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", 25, width=size[0], height=size[1])
        for shade in shades:
            picture = np.full((size[1], size[0], 3), shade, np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())


@pytest.mark.parametrize(("name", "textures"), [("video_easy", GREEN_SKY), ("video_hard", GREEN_SKY | GREEN_FLOOR)])
def test_official_videos_are_keyed_as_dmcgb_keys_them(dmcgb, name, textures):
    with (
        ControlEnv("walker-walk", name, size=100, data_dir=dmcgb) as env,
        av.open(dmcgb / name / "video1.mp4") as video,
    ):
        frame = env.reset(seed=1)[0]
        for picture in itertools.islice(video.decode(video=0), 3):
            green = compiled_frame(env, textures)
            mask = np.array([[keyed(pixel) for pixel in row] for row in green.tolist()])
            picture = torch.from_numpy(picture.to_ndarray(format="rgb24")).permute(2, 0, 1)[None] / 255
            backdrop = (255 * torch.nn.functional.interpolate(picture, 100, mode="bilinear")).byte()[0].permute(1, 2, 0)
            assert 0.1 < mask.mean() < 0.99 and np.array_equal(frame[~mask], green[~mask])
            assert np.abs(frame[mask].astype(int) - backdrop.numpy()[mask]).max() <= 1
            frame = env.step(np.ones(6))[0]


def test_a_folders_clips_play_in_turn_one_frame_a_step_and_loop(tmp_path):
    write_video(tmp_path / "clip 10.mp4", [200])
    write_video(tmp_path / "take: 2.AVI", [40, 80, 120])
    (tmp_path / "notes.txt").write_text("not a video")
    with ControlEnv("cartpole-swingup", "video_folder", size=32, video_dir=tmp_path) as env:
        assert env.mode.assets == f"2 clips from {tmp_path}"
        seen = [env.reset(seed=0)[0], *(env.step(np.zeros(1))[0] for _ in range(3)), env.reset()[0], env.reset()[0]]
        assert [frame[0, 0, 0] for frame in seen] == pytest.approx([200, 200, 200, 200, 40, 200], abs=4)
        seen = [env.reset(seed=1)[0], *(env.step(np.zeros(1))[0] for _ in range(3))]
        assert [frame[0, 0, 0] for frame in seen] == pytest.approx([40, 80, 120, 40], abs=4)
        green = compiled_frame(env, GREEN_SKY | GREEN_FLOOR)
        assert np.array_equal(seen[-1], np.where(is_green(green)[..., None], seen[-1][0, 0], green))


def test_unusable_videos_and_modes_are_named(tmp_path):
    def refuses(message, name, **folders):
        with pytest.raises(UserError, match=message):
            load_mode(name, **folders)

    refuses("Did you mean 'color_hard'", "colour_hard")
    refuses("does not combine", "video_synth+video_easy")
    refuses("Pass --video_dir", "video_folder")
    refuses("holds no videos", "video_folder", video_dir=tmp_path)
    refuses("Run: simrl data dmcgb\n", "video_hard")
    refuses(f"Run: simrl data dmcgb --data_dir {tmp_path}", "color_easy", data_dir=tmp_path)
    (tmp_path / "video_easy").mkdir()
    write_video(path := tmp_path / "video_easy/video0.mp4", [1, 2, 3])
    refuses("not DMC-GB's file", "video_easy", data_dir=tmp_path)
    path.write_bytes(path.read_bytes()[:300])
    refuses(r"video0\.mp4 cannot be decoded", "video_folder", video_dir=tmp_path)


def test_a_partial_checkout_says_how_many_clips_it_has(dmcgb, tmp_path):
    (folder := tmp_path / "src/env/data/video_hard").mkdir(parents=True)
    for name in ("video10.mp4", "video2.mp4"):
        shutil.copyfile(dmcgb / "video_hard" / name, folder / name)
    mode = load_mode("video_hard", tmp_path)
    assert mode.assets == "2 of 100 clips" and [clip.path.name for clip in mode.clips] == ["video2.mp4", "video10.mp4"]


def test_camera_poses_are_dmcgb2s():
    def angles(turns, order):
        return Rotation.from_matrix(np.array(list(turns))).as_euler(order, degrees=True).round(6)

    rolls = angles((cameras.roll(i, hard=False) for i in range(100)), "ZYX")
    assert sorted(rolls[:, 0]) == pytest.approx(np.arange(-90, 90, 1.8), abs=1e-5) and not rolls[:, 1:].any()
    assert np.allclose(cameras.roll(7, hard=True), cameras.roll(7, hard=False) @ cameras.roll(7, hard=False))
    hard, easy = (angles((cameras.shift(i, flag, "finger") for i in range(100)), "YXZ") for flag in (True, False))
    assert len(np.unique(hard, axis=0)) == 100 and np.allclose(easy, hard / 1.5, atol=1e-5)
    assert (np.isin(hard[:, 0], (-6, 6)) | np.isin(hard[:, 1], (-6, 12))).all()
    assert hard.min(0).tolist() == [-6, -6, 0] and hard.max(0).tolist() == [6, 12, 0]


def test_a_quarter_roll_turns_the_picture_for_the_whole_episode():
    episode = next(i for i in range(100) if np.allclose(cameras.roll(i, True)[0], (0, -1, 0)))
    with ControlEnv("walker-walk", "rotate_hard", size=48) as turned, ControlEnv("walker-walk", size=48) as upright:
        frames = [[env.reset(seed=episode)[0], env.step(np.ones(6))[0]] for env in (turned, upright)]
    assert np.abs(np.rot90(frames[0], 1, (1, 2)).astype(int) - frames[1]).mean() < 1.5


def trajectory(task, mode, data_dir=None):
    """Two episodes' states and rewards, the second without a seed of its own, and the last frame."""
    actions, seen = np.random.default_rng(0), []
    with ControlEnv(task, mode, size=24, shadow_size=0, data_dir=data_dir) as env:
        for seed in (5, None):
            env.reset(seed=seed)
            for _ in range(25):
                frame, reward, *_ = env.step(actions.uniform(-1, 1, env.action_space.shape))
                seen.append([reward, *env.physics.get_state()])
    return seen, frame


@pytest.mark.parametrize("task", ["walker-walk", "finger-spin"])
def test_no_mode_changes_physics_or_reward_and_each_changes_the_picture(task):
    modes = ["train", "color_synth", "video_synth", "rotate_easy", "rotate_hard", "shift_easy", "shift_hard"]
    outcomes = [trajectory(task, mode) for mode in [*modes, "color_synth+video_synth+shift_hard+rotate_easy"]]
    assert all(states == outcomes[0][0] for states, _ in outcomes)
    assert len({frame.tobytes() for _, frame in outcomes}) == len(outcomes)


def test_no_official_mode_changes_physics_or_reward(dmcgb):
    expected = trajectory("cartpole-swingup", "train")[0]
    for mode in ("color_easy", "color_hard", "video_easy", "video_hard"):
        assert trajectory("cartpole-swingup", mode, dmcgb)[0] == expected


@pytest.mark.parametrize("task", {domain: name for name, (domain, _) in suite_tasks().items()}.values())
def test_every_domain_runs_in_the_modes(task):
    with ControlEnv(task, "color_synth+video_synth+shift_easy", size=24, shadow_size=0) as env:
        first, second = (env.reset(seed=seed)[0] for seed in (0, 1))
    assert (first != second).any(-1).mean() > 0.2


def test_a_scene_without_sky_refuses_a_video_in_the_sky():
    with pytest.raises(UserError, match="sees no sky"):
        ControlEnv("point_mass-easy", "video_synth_easy").reset()


@pytest.mark.parametrize("resets", [100, pytest.param(1000, marks=LONG)])
def test_memory_stays_flat_over_resets_in_a_colour_mode(resets):
    memory = []
    with ControlEnv("cartpole-swingup", "color_synth", size=16, shadow_size=0) as env:
        for _ in range(resets):
            env.reset()
            memory.append(psutil.Process().memory_info().rss)
    assert min(memory[-resets // 10 :]) - max(memory[: resets // 10]) < 20e6
