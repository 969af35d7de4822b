"""sim-plus's landmarks, and the objective that discovers them."""

import numpy as np
import pytest
import torch
from tensordict import TensorDict
from torch.nn.functional import conv2d
from torch.testing import assert_close
from toys import debug_learner, jiggle

from simrl.errors import UserError
from simrl.functional.pixels import pixel_centres
from simrl.nn import Encoder, LandmarkEncoder
from simrl.objectives import LandmarkDiscovery


def discs(centres, size=(24, 24), radius=0.2):
    """Orange discs on a blue gradient, at (B, 2) places in [−1, 1]²."""
    inside = (pixel_centres(*size) - centres[:, None, None]).norm(dim=3)[:, None] < radius
    sky = torch.tensor([40.0, 80, 120])[:, None, None] + torch.arange(size[0])[:, None]
    return torch.where(inside, torch.tensor([230.0, 150, 80])[:, None, None], sky).byte()


def batch_of(pixels):
    return TensorDict({"pixels": pixels}, [len(pixels)])


def test_pixel_centres():
    assert pixel_centres(2, 4)[1].tolist() == [[-0.75, 0.5], [-0.25, 0.5], [0.25, 0.5], [0.75, 0.5]]


def test_a_landmark_is_the_expected_centre_of_a_patch_in_its_own_frame():
    encoder, stacks = LandmarkEncoder((6, 9, 14), 2, cells=3, filters=(4,)), torch.randint(256, (5, 6, 9, 14))
    jiggle(encoder, 0.2)
    for index, frames in enumerate(stacks.split(3, 1)):
        patches = conv2d((frames - 127.5) / 64, encoder.patches.weight, encoder.patches.bias, stride=3)
        chances = encoder.layers[0](patches.relu()).exp()
        chances = chances / chances.sum((2, 3), keepdim=True)
        x, y = chances.sum(2) @ torch.tensor([1.5, 4.5, 7.5, 10.5]), chances.sum(3) @ torch.tensor([1.5, 4.5, 7.5])
        assert_close(encoder.locate(stacks)[:, index], torch.stack([x / 7 - 1, y / 4.5 - 1], 2), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("xs", "expected"),
    [
        ([[0.1, 0.3]], [0.6, -0.3, 0.3]),
        ([[0, 0], [0.1, 0.1], [0.1, 0.5]], [0.9, -0.6, 0.6, 2.4, -2.4, 2.4, 1.2, -2.4, 2.4]),
    ],
)
def test_the_features_are_the_pose_and_its_differences(xs, expected):
    encoder, x = LandmarkEncoder((3 * len(xs), 8, 8), 2), torch.tensor([xs])
    encoder.locate = lambda _: torch.stack([x, -x], 3)
    (features,) = encoder(None)
    assert len(features) == encoder.features and features[-1] == 2
    assert_close(features[:-1].view(-1, 2), torch.tensor([[value, -value] for value in expected]))


def test_the_loss():
    encoder = LandmarkEncoder((3, 24, 24), 3)
    jiggle(encoder, 0.1)
    objective = LandmarkDiscovery(encoder, reach=0.3, equivariance_weight=2, points=5)
    prepared = objective.prepare(batch_of(discs(torch.tensor([[0.0, 0.3], [1, -0.5]]))))
    losses = []
    for pair, warp, points, _ in zip(*prepared, strict=True):
        first, second = encoder.locate(pair[None])[0].detach().numpy()
        likelihoods = [np.mean([(1 + np.sum((q - p) ** 2) / 0.09) ** -2 for p in first]) for q in points.numpy()]
        slips = [np.linalg.norm(warp.numpy() @ [*moved, 1] - p) for p, moved in zip(first, second, strict=True)]
        losses.append(2 * np.mean(slips) - np.mean(np.log(likelihoods)))
    assert objective(*prepared).item() == pytest.approx(np.average(losses, weights=prepared[3]), rel=1e-4)


@pytest.mark.parametrize("radius", [0.1, 0.35])
def test_the_points_are_on_the_figure_and_the_warp_leads_back_to_it(radius):
    centres = torch.rand(16, 2) * 0.8 - 0.4
    pixels = discs(centres, (40, 56), radius)
    pairs, warp, points, area = LandmarkDiscovery(LandmarkEncoder((3, 40, 56))).prepare(batch_of(pixels))
    assert ((points - centres[:, None]).norm(dim=2) < radius).all()
    assert_close(area, (pixels[:, 0] == 230).sum((1, 2)).float(), atol=0.01, rtol=0)
    moved = torch.stack([pixel_centres(40, 56)[red > 150].mean(0) for red in pairs[:, 3]])
    assert (moved - centres).norm(dim=1).mean() > 0.05
    assert_close((warp[..., :2] @ moved[..., None])[..., 0] + warp[..., 2], centres, atol=0.03, rtol=0)


def test_the_warp_keeps_distances_in_pixels_on_an_oblong_frame():
    pixels, sides = discs(torch.zeros(8, 2), (24, 48)), torch.tensor([48.0, 24])
    _, warp, *_ = LandmarkDiscovery(LandmarkEncoder((3, 24, 48))).prepare(batch_of(pixels))
    turn = sides[:, None] * warp[..., :2] / sides
    assert_close(turn @ turn.mT, torch.eye(2).expand(8, 2, 2))


def test_frames_without_a_figure_do_not_count():
    objective = LandmarkDiscovery(LandmarkEncoder((3, 24, 24)))
    prepared = objective.prepare(batch_of(discs(torch.tensor([[0.0, 0], [5, 5]]))))
    both, shown, empty = (objective(*(part[rows] for part in prepared)).item() for rows in ([0, 1], [0], [1]))
    assert both == pytest.approx(shown, rel=1e-3) and np.isfinite(empty)


def test_a_faint_figure_is_found_too():
    centres = torch.tensor([[0.3, -0.2]])
    *_, points, area = LandmarkDiscovery(LandmarkEncoder((3, 24, 24))).prepare(batch_of(discs(centres) // 16))
    assert ((points - centres).norm(dim=2) < 0.2).all() and area > 10


def test_it_learns_to_follow_the_figure():
    encoder = LandmarkEncoder((3, 24, 24), 2, cells=6, filters=(8, 8))
    objective, adam = LandmarkDiscovery(encoder), torch.optim.Adam(encoder.parameters(), 1e-2)
    for _ in range(120):
        adam.zero_grad()
        objective(*objective.prepare(batch_of(discs(torch.rand(16, 2) * 1.4 - 0.7)))).backward()
        adam.step()
    centres = torch.rand(64, 2) * 1.4 - 0.7
    # A pixel is 0.083 wide, and staying in the middle would be wrong by 0.5.
    assert (encoder.locate(discs(centres))[:, 0] - centres[:, None]).norm(dim=2).mean() < 0.06


def test_mistakes():
    with pytest.raises(UserError, match="not 4 grey ones"):
        LandmarkEncoder((4, 16, 16))
    with pytest.raises(UserError, match="at least one number in `filters`"):
        LandmarkEncoder(filters=())
    with pytest.raises(UserError, match=r"needs a simrl\.nn\.LandmarkEncoder"):
        LandmarkDiscovery(Encoder())
    with pytest.raises(UserError, match="Nothing would train the encoder"):
        debug_learner("sim-plus", dict.fromkeys(["objectives.landmarks", "objectives.barlow", "bonuses.progress"]))
