import pytest
import torch
from spies import inputs_of
from torch.testing import assert_close
from toys import debug_learner, sampler

from simrl.config import load_config
from simrl.envs.settings import make_env
from simrl.nn import Encoder, FeatureStackEncoder, Projector
from simrl.nn.keypoints import Keypoints
from simrl.training.assembly import build_learner


def test_the_paper_preset_has_the_papers_sizes():
    config = load_config(["sim"], {"task": "walker-walk"})
    with make_env(config.task, config.env) as env:
        learner = build_learner(config, env)
    agent, barlow = learner.agent, learner.objectives["barlow"]
    assert env.observation_space.shape == (9, 100, 100) and tuple(agent.image_size) == (84, 84)
    assert len(agent.encoder.layers) == 11 and agent.encoder.features == 14_112
    assert [tuple(layer.weight.shape) for layer in barlow.projector.linears] == [
        (2048, 14_112),
        (4096, 2048),
        (4096, 4096),
    ]
    assert [tuple(layer.weight.shape) for layer in list(agent.critic.heads[0])[::2]] == [
        (1024, 106),
        (1024, 1024),
        (1, 1024),
    ]
    assert (agent.batch_size, barlow.batch_size, agent.n_step, agent.target_entropy) == (128, 128, 1, -6)
    assert agent.temperature == pytest.approx(0.1)
    assert all(adam.defaults["fused"] for adam in learner.adams.values())
    assert all(layer.weight.is_contiguous(memory_format=torch.channels_last) for layer in agent.encoder.layers)


def test_convolutions_start_as_an_orthogonal_centre_tap():
    layer = Encoder().layers[1]
    centre = layer.weight[:, :, 1, 1]
    assert_close(centre @ centre.T, 2 * torch.eye(32))
    assert layer.weight.count_nonzero() == centre.count_nonzero() and not layer.bias.any()


def test_the_feature_stack_has_simgrls_shapes():
    encoder = FeatureStackEncoder()
    assert [tuple(layer.weight.shape[:2]) for layer in encoder.layers[:5]] == [
        (16, 3),
        (16, 16),
        (16, 16),
        (32, 48),
        (32, 32),
    ]
    assert encoder(torch.zeros(2, 9, 84, 84, dtype=torch.uint8)).shape == (2, 14_112)


def test_the_projector_normalises_each_view_by_itself():
    projector, views = Projector(5, (6, 7)), torch.randn(2, 4, 5) + torch.tensor([0.0, 9])[:, None, None]
    assert_close(projector(views), torch.stack([projector(view) for view in views]))


def test_keypoints_are_each_channels_peak_and_its_place():
    maps = torch.zeros(1, 2, 3, 5)
    maps[0, 0, 0, 3], maps[0, 1] = 10, -1
    assert_close(Keypoints(3, 5)(maps), torch.tensor([[10, -1, -1, 0.5, 0, 0]]))


def test_action_products_reach_the_heads_and_their_target():
    learner, config = debug_learner("sac", {"agent.action_products": True, "agent.critic_tau": 1})
    critic, features, action = learner.agent.critic, torch.randn(4, learner.agent.encoder.features), torch.rand(4, 1)
    seen = inputs_of(critic.heads[0])
    critic(features, action)
    state, before = critic.trunk(features), critic.products.mix.clone()
    assert_close(seen[0], torch.cat([state, action, state * action * before], 1))
    learner.update(sampler(learner, config))
    assert not torch.equal(critic.products.mix, before)
    assert_close(learner.agent.target_critic.products.mix, critic.products.mix)
