import copy
import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from spies import outputs_of
from torch.testing import assert_close

from simrl import augment
from simrl.augment.geometric import crop_at
from simrl.errors import UserError

AUGMENTATIONS = {
    "crop": lambda: augment.RandomCrop(10),
    "shift": augment.RandomShift,
    "translation": augment.RandomTranslation,
    "rotation": augment.RandomRotation,
    "overlay": augment.RandomOverlay,
    "convolution": augment.RandomConvolution,
    "jitter": augment.RandomColorJitter,
    "mix": augment.RandomColorMix,
    "figure and ground": lambda: augment.FigureGround(augment.RandomOverlay(), augment.RandomColorMix(), (1, 2), 0.5),
    "one of": lambda: augment.OneOf([augment.RandomShift(), augment.Compose([augment.RandomRotation()])]),
}


def noise(*shape):
    return torch.randint(256, shape, dtype=torch.uint8)


@pytest.mark.parametrize("name", AUGMENTATIONS)
@pytest.mark.parametrize("as_float", [False, True])
def test_each_sample_gets_its_own_draw_and_each_stack_one(name, as_float):
    pixels = noise(1, 3, 16, 20).repeat(16, 3, 1, 1)
    pixels = pixels.float().contiguous(memory_format=torch.channels_last) if as_float else pixels
    original = pixels.clone()
    result = AUGMENTATIONS[name]()(pixels).float()
    assert result.shape == ((16, 9, 10, 10) if name == "crop" else pixels.shape)
    assert_close(result, result[:, :3].repeat(1, 3, 1, 1), atol=1e-3, rtol=0)
    assert len(result.unique(dim=0)) >= 12
    assert result.min() >= 0 and result.max() <= 255.001 and torch.equal(pixels, original)


@given(st.integers(1, 4), st.integers(1, 5), st.integers(1, 5), st.integers(0, 3), st.integers(0, 3))
def test_crop_at_equals_slicing(batch, height, width, spare_rows, spare_columns):
    pixels = noise(batch + 1, 2, height + spare_rows, width + spare_columns)[1:]
    top, left = torch.randint(spare_rows + 1, (batch,)), torch.randint(spare_columns + 1, (batch,))
    expected = [image[:, y : y + height, x : x + width] for image, y, x in zip(pixels, top, left, strict=True)]
    assert torch.equal(crop_at(pixels, top, left, height, width), torch.stack(expected))


def test_crop_and_shift_reach_every_offset():
    grid = torch.arange(25, dtype=torch.uint8).view(1, 1, 5, 5).repeat(500, 1, 1, 1)
    assert set(augment.RandomCrop(3)(grid)[:, 0, 0, 0].tolist()) == {0, 1, 2, 5, 6, 7, 10, 11, 12}
    shifted = augment.RandomShift(1)(grid)
    assert set(shifted[:, 0, 2, 2].tolist()) == {6, 7, 8, 11, 12, 13, 16, 17, 18}
    assert set(shifted[:, 0, 4, 4].tolist()) == {18, 19, 23, 24}


def test_overlay_is_the_mean_of_observation_and_image():
    overlay, pixels = augment.RandomOverlay(), noise(4, 6, 12, 12)
    images = outputs_of(overlay.pool)
    assert_close(overlay(pixels), pixels / 2 + images[0].repeat(1, 2, 1, 1) / 2)


def test_a_moving_overlay_slides_at_a_steady_velocity():
    class Coordinates(augment.ImageSource):
        def image(self, random, height, width):
            assert (height, width) == (120, 120)
            return Image.fromarray(
                np.uint8([*np.indices((height, width)), np.zeros((height, width))]).transpose(1, 2, 0)
            )

    corners = augment.MovingOverlay(Coordinates(), weight=1)(noise(200, 9, 84, 84))[..., 0, 0].view(200, 3, 3)[..., :2]
    velocity = corners[:, 1] - corners[:, 0]
    assert (corners[:, 0] == 18).all() and torch.equal(corners[:, 2], 18 + 2 * velocity)
    assert set(velocity.flatten().tolist()) == set(range(-6, 7)) and len(velocity.unique(dim=0)) > 90


def test_random_convolution_equals_a_loop_over_samples():
    pixels = noise(3, 6, 7, 9)
    torch.manual_seed(1)
    kernels = torch.randn(3, 3, 3, 3, 3)
    torch.manual_seed(1)
    for result, stack, kernel in zip(augment.RandomConvolution()(pixels), pixels, kernels, strict=True):
        expected = F.conv2d(F.pad(stack.view(2, 3, 7, 9) / 255, [1] * 4, mode="replicate"), kernel).sigmoid() * 255
        assert_close(result, expected.view(6, 7, 9), atol=1e-3, rtol=0)


def test_rotation_equals_scipys():
    pixels = noise(3, 1, 9, 13)
    torch.manual_seed(1)
    angles = 180 * (2 * torch.rand(3) - 1)
    torch.manual_seed(1)
    for result, image, angle in zip(augment.RandomRotation()(pixels), pixels.float(), angles.tolist(), strict=True):
        expected = ndimage.rotate(image[0].numpy(), angle, reshape=False, order=1, mode="nearest")
        assert_close(result[0], torch.from_numpy(expected), atol=0.01, rtol=0)


def test_colour_jitter_part_by_part():
    pixels = torch.tensor([120.0, 100, 80]).view(1, 3, 1, 1).repeat(200, 1, 1, 1)

    def only(**setting):
        off = {"brightness": 0, "contrast": 0, "saturation": 0, "hue": 0}
        return augment.RandomColorJitter(**off | setting)(pixels)[..., 0, 0]

    rgb, luma = pixels[..., 0, 0], 0.299 * 120 + 0.587 * 100 + 0.114 * 80
    for name, centre in (("brightness", 0), ("contrast", 127.5), ("saturation", luma)):
        factors = (only(**{name: 0.4}) - centre) / (rgb - centre)
        assert_close(factors, factors[:, :1].expand(-1, 3), atol=1e-3, rtol=0)
        assert 0.6 <= factors.min() < 0.65 and 1.35 < factors.max() <= 1.4
    turned = only(hue=0.5)
    assert_close(turned.mean(1), rgb.mean(1))
    assert_close(turned.std(1), rgb.std(1))
    assert set(turned.argmax(1).tolist()) == {0, 1, 2}


def test_colour_mix_keeps_mid_grey_and_has_its_deviation():
    pixels = torch.tensor([[127.5, 137.5], [127.5, 127.5], [127.5, 127.5]]).view(1, 3, 1, 2).repeat(2000, 1, 1, 1)
    mixed = augment.RandomColorMix(0.3)(pixels)
    assert_close(mixed[..., 0], pixels[..., 0])
    assert (mixed - pixels)[..., 1].std() == pytest.approx(3, rel=0.05)


def test_one_of_draws_uniformly():
    class Constant(torch.nn.Module):
        def __init__(self, value):
            super().__init__()
            self.value = value

        def forward(self, pixels):
            return torch.full_like(pixels, self.value)

    chosen = augment.OneOf([Constant(value) for value in range(3)])(noise(3000, 1, 1, 1))
    assert chosen.flatten().long().bincount().tolist() == pytest.approx([1000] * 3, rel=0.1)


def test_a_pool_renews_itself_in_bounded_memory_and_resumes_exactly():
    made_in = set()

    class Counting(augment.ImageSource):
        def image(self, random, height, width):
            made_in.add(threading.current_thread())
            return Image.fromarray(random.integers(256, size=(height, width, 3), dtype=np.uint8))

    pool = augment.ImagePool(Counting())
    first = pool.fill(2, 2).clone()
    for _ in range(40):
        pool(2000, 2, 2)
    latest = pool.fill(2, 2)
    assert len(latest) == 2048 and len(torch.cat([first, latest]).unique(dim=0)) == 256 + 2048
    assert made_in - {threading.current_thread()}
    restored = augment.ImagePool(Counting())
    restored.load_state_dict(pool.state_dict())
    assert torch.equal(restored.fill(2, 2), latest) and torch.equal(copy.deepcopy(pool).fill(2, 2), latest)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.new("L", (30, 20), 90), (90, 90, 90)),
        ("deep.png", Image.new("I;16", (30, 20), 90 * 257), (90, 90, 90)),
        ("alpha.png", Image.new("RGBA", (30, 20), (200, 10, 50, 128)), (200, 10, 50)),
        ("print.jpg", Image.new("CMYK", (30, 20), (0, 255, 255, 0)), (255, 0, 0)),
        ("tiny.png", Image.new("RGB", (1, 1), (1, 2, 3)), (1, 2, 3)),
        ("a/b c/ÉTÉ.JPEG", Image.new("RGB", (900, 40), (0, 0, 255)), (0, 0, 255)),
    ],
)
def test_a_folder_reads_images_as_people_save_them(tmp_path, name, image, expected):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    image.save(tmp_path / name)
    for stray in ("notes.txt", ".DS_Store", "._photo.jpg", "Thumbs.db"):
        (tmp_path / stray).write_text("not an image")
    (tmp_path / "loop").symlink_to(tmp_path)
    folder = augment.ImageFolder(tmp_path)
    assert len(folder) == 1
    images = augment.ImagePool(folder)(5, 12, 16)
    assert images.shape == (5, 3, 12, 16) and (images - torch.tensor(expected)[:, None, None]).abs().max() <= 2


def test_a_folder_serves_every_image_and_skips_a_broken_one(tmp_path):
    for shade in range(6):
        (tmp_path / f"class{shade % 3}").mkdir(exist_ok=True)
        Image.new("L", (8, 8), shade).save(tmp_path / f"class{shade % 3}/{shade}.png")
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8 cut off")
    with pytest.warns(UserWarning, match="broken.jpg"):
        assert augment.ImagePool(augment.ImageFolder(tmp_path)).fill(4, 4).unique().tolist() == list(range(6))


@pytest.mark.filterwarnings("ignore:Skipping")
def test_unusable_folders_are_named(tmp_path):
    for path, message in ((tmp_path / "absent", "does not exist"), (tmp_path, "holds no images")):
        with pytest.raises(UserError, match=message):
            augment.RandomOverlay(augment.ImageFolder(path))(noise(1, 3, 4, 4))
    (tmp_path / "only.png").write_text("not an image")
    with pytest.raises(UserError, match=r"cannot be read.*only\.png"):
        augment.RandomOverlay(augment.ImageFolder(tmp_path))(noise(1, 3, 4, 4))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_paper_size_crop_on_cuda_equals_the_cpus():
    arguments = noise(512, 9, 100, 100), *torch.randint(17, (2, 512))
    assert torch.equal(crop_at(*(tensor.cuda() for tensor in arguments), 84, 84).cpu(), crop_at(*arguments, 84, 84))
