"""sim-plus: the figure's mask, the restorer, and the agent that sees through it."""

import numpy as np
import onnxruntime
import pytest
import torch
from scipy.spatial.distance import cdist
from spies import outputs_of
from tensordict import TensorDict
from torch import nn
from torch.testing import assert_close
from toys import QUICK, debug_learner, jiggle, sampler

from simrl.augment import FigureGround, RandomOverlay
from simrl.augment.figure_ground import rarity
from simrl.deploy import load_policy
from simrl.envs.settings import episode_seed, make_env
from simrl.errors import UserError
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.players import AdaptingPlayer
from simrl.nn import Restorer
from simrl.objectives import Restoration
from simrl.runs import RunFolder

ORANGE = torch.tensor([230.0, 150, 80])[:, None, None]


def squares(count, size=16):
    """Orange squares on a blue gradient, and where they are."""
    top, left = torch.randint(size - 2, (2, count, 1, 1, 1))
    rows, columns = torch.arange(size)[:, None] - top, torch.arange(size) - left
    inside = (rows >= 0) & (rows < 3) & (columns >= 0) & (columns < 3)
    sky = torch.tensor([40.0, 80, 120])[:, None, None] + 3 * torch.arange(size)[:, None]
    return torch.where(inside, ORANGE, sky).byte(), inside.expand(-1, 3, -1, -1)


class Paint(nn.Module):
    def __init__(self, level):
        super().__init__()
        self.level = level

    def forward(self, pixels):
        return torch.full_like(pixels, self.level)


def test_rarity_is_the_mahalanobis_distance_within_each_stack():
    pixels = (torch.rand(3, 6, 5, 7) * torch.rand(3, 6, 1, 1) * 255).byte()
    with torch.autocast("cpu", torch.bfloat16):
        distances = rarity(pixels)
    for stack, found in zip(pixels.double().numpy(), distances, strict=True):
        colours = stack.reshape(2, 3, -1).transpose(0, 2, 1).reshape(-1, 3)
        inverse = np.linalg.inv(np.cov(colours.T, bias=True) + 4 * np.eye(3))
        expected = cdist(colours, colours.mean(0)[None], "mahalanobis", VI=inverse)
        np.testing.assert_allclose(found, expected.reshape(2, 5, 7), atol=1e-3)


def test_rarity_among_some_pixels_is_theirs_as_a_picture_of_their_own():
    pixels = torch.randint(256, (3, 6, 8, 4))
    assert_close(rarity(pixels, torch.arange(8)[:, None].expand(3, 2, 8, 4) < 5)[:, :, :5], rarity(pixels[:, :, :5]))


def test_figure_and_ground_get_their_own_augmentations():
    pixels, inside = squares(8)
    assert_close(FigureGround(Paint(7), threshold=(3, 4))(pixels), torch.where(inside, ORANGE, 7))
    assert_close(FigureGround(Paint(7), Paint(9), threshold=(4, 3))(pixels), torch.where(inside, 9.0, 7))
    # A plain picture has no figure.
    assert FigureGround(Paint(7), camouflage=1)(torch.full((2, 9, 4, 4), 200)).max() < 12


def test_camouflage_tints_a_share_of_the_backgrounds_with_the_figures_hue():
    pixels, inside = squares(400)
    result = FigureGround(Paint(100), threshold=(3, 4), camouflage=0.25)(pixels)
    assert_close(result[inside], pixels[inside].float())
    red, green, blue = result[~inside].view(400, 3, -1)[..., 0].T
    tinted = red != 100
    assert 0.18 < tinted.float().mean() < 0.32
    assert (red > green)[tinted].all() and (green > blue)[tinted].all()


@pytest.mark.parametrize("size", [(16, 16), (15, 22), (3, 1)])
def test_a_restorer_draws_each_frame_alone_at_any_size(size):
    restorer, stacks = Restorer(size, (4, 6, 8)), torch.randint(256, (2, 9, *size), dtype=torch.uint8)
    jiggle(restorer, 0.1)
    drawn = restorer(stacks)
    assert drawn.shape == stacks.shape and not torch.allclose(drawn[0], drawn[1])
    assert_close(drawn[1, 3:6], restorer(stacks[1:, 3:6])[0], atol=1e-2, rtol=0)


def test_the_loss_and_the_moving_average():
    objective = Restoration((9, 12, 12), Paint(5), widths=(4,), tau=0.25)
    jiggle(objective.restorer)
    pixels, drawn = torch.randint(256, (3, 9, 16, 16), dtype=torch.uint8), outputs_of(objective.restorer)
    clean, augmented = objective.prepare(TensorDict({"pixels": pixels}, [3]))
    loss = objective(clean, augmented)
    assert (augmented == 5).all()
    assert_close(loss, ((drawn[0] - pixels[:, 6:, 2:14, 2:14]) / 64).square().mean())
    objective.after_step()
    assert_close(objective.average.place, objective.restorer.place / 4)
    assert_close(objective.average.backdrop.mean, clean.mean(0))


def test_a_rate_of_zero_means_no_average():
    objective, pixels = Restoration((3, 12, 12), Paint(5), widths=(4,), tau=0), torch.randint(256, (2, 3, 12, 12))
    jiggle(objective.restorer, 0.1)
    objective.after_step()
    assert_close(objective.test_time_view()(pixels).float(), objective.restorer(pixels).clamp(0, 255), atol=0.5, rtol=0)


def test_it_learns_to_put_the_background_back():
    objective = Restoration((3, 16, 16), FigureGround(RandomOverlay(weight=1)), widths=(16, 16), tau=0.2)
    adam = torch.optim.Adam(objective.restorer.parameters(), 5e-3)
    for _ in range(200):
        adam.zero_grad()
        objective(*objective.prepare(TensorDict({"pixels": squares(16)[0]}, [16]))).backward()
        adam.step()
        objective.after_step()
    clean, inside = squares(32)
    green = torch.tensor([30, 160, 60], dtype=torch.uint8)[:, None, None]
    error = (objective.test_time_view()(torch.where(inside, clean, green)).float() - clean).abs()
    # Drawing the background alone would be wrong by 90 on the square.
    assert error[inside].mean() < 35 and error[~inside].mean() < 8


def test_evaluation_sees_through_the_average():
    learner, config = debug_learner("sim-plus")
    jiggle(learner, 0.1)
    restorer, returns = learner.objectives["restoration"].average, []
    with make_env(config.task, config.env) as env:
        for view in (lambda crop: restorer(crop).round().clamp(0, 255), lambda crop: crop):
            pixels, rewards = env.reset(seed=episode_seed(0, 0, evaluation=True))[0], []
            for _ in range(10):
                action = learner.agent.act(view(torch.from_numpy(pixels[None])))[0]
                pixels, reward, *_ = env.step(action.numpy())
                rewards.append(reward)
            returns.append(sum(rewards))
    (score,) = Evaluator(config)(learner)
    assert score.returns[0] == pytest.approx(returns[0], abs=1e-3) != returns[1]


def test_the_restorer_leaves_the_agents_learning_unchanged():
    agents = []
    for changes in ({}, {"objectives.restoration": None}):
        torch.manual_seed(0)
        learner, config = debug_learner("sim-plus", changes)
        for update in range(4):
            torch.manual_seed(update)
            learner.update(sampler(learner, config))
        agents.append(learner.agent.state_dict())
    assert_close(*agents, rtol=0, atol=0)


def test_an_exported_policy_has_the_restorer(simrl):
    simrl("fit", "--config", "sim-plus", *QUICK, "--eval.clips=false")
    policy, (learner, _) = load_policy("run", ["toys"]), debug_learner("sim-plus")
    learner.load_state_dict(RunFolder("run").read_checkpoint()["state_dict"])
    pixels = torch.randint(256, (5, 9, 24, 24), dtype=torch.uint8)
    restored, raw = (20 + 10 * learner.agent.act(seen) for seen in (learner.test_time_view()(pixels), pixels))
    assert not torch.allclose(restored, raw, atol=1e-2)
    for suffix in ("pt2", "onnx"):
        simrl("export", "run", "--out", f"policy.{suffix}", "--trust", "toys")
    (from_onnx,) = onnxruntime.InferenceSession("policy.onnx").run(["action"], {"pixels": pixels.numpy()})
    for actions in (policy(pixels), torch.export.load("policy.pt2").module()(pixels), torch.tensor(from_onnx)):
        assert_close(actions, restored, atol=1e-3, rtol=0)


def test_pad_adapts_on_the_restored_frames():
    learner, _ = debug_learner("pad")
    player, seen = AdaptingPlayer(learner.agent, learner.objectives["inverse"], Paint(9)), []
    learner.agent.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    player.start([0])
    player.act(np.arange(1), np.zeros((1, 9, 28, 28), np.uint8))
    assert seen[0].unique().tolist() == [9]


def test_other_shapes_are_refused():
    with pytest.raises(UserError, match=r"16×16 RGB frames, not \(1, 3, 28, 28\)"):
        Restorer((16, 16))(torch.zeros(1, 3, 28, 28))
    with pytest.raises(UserError, match="not 4 channels"):
        FigureGround(nn.Identity())(torch.zeros(1, 4, 8, 8))
    with pytest.raises(UserError, match="needs RGB frames"):
        Restoration((4, 16, 16), nn.Identity())
