"""Dynamic Bottleneck and its baselines."""

import math
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import torch
from PIL import Image
from spies import Noise, gradients_of, inputs_of
from tensordict import TensorDict
from torch import nn
from torch.distributions import Categorical, Normal, kl_divergence
from toys import DISCRETE_LIGHT, EXPLORERS, LIGHT, QUICK, debug_learner, jiggle, random_batch

from simrl.agents import Actions
from simrl.bonuses import Bonus, Surprise
from simrl.config import load_config
from simrl.functional import gaussian_log_likelihood, kl_to_standard_normal
from simrl.nn import Bottleneck, NatureEncoder, PredictionHead, ResidualNetwork, Whitening
from simrl.objectives import ICM, RND, CuriosityBottleneck, Disagreement, DynamicBottleneck
from simrl.report.exploration import peaks, rank_correlation
from simrl.runs import RunFolder, read_rows
from simrl.transforms import IntrinsicReward

FOUR, EIGHT = Actions(4, discrete=True), Actions(8)


def small(kind, actions=FOUR, **options):
    encoder = NatureEncoder((2, 8, 8), (4,), (4,), (2,), width=6)
    options |= {} if kind in (RND, CuriosityBottleneck) else {"actions": actions}
    objective = kind(encoder, 6, hidden=8, **options)
    jiggle(objective, 0.1)
    return objective


def transitions(count=5, actions=FOUR):
    before, after = torch.randint(256, (2, count, 2, 8, 8), dtype=torch.uint8)
    outcome = {"pixels": after, "reward": torch.rand(count, 1), "terminated": (torch.arange(count) == 1)[:, None]}
    return TensorDict({"pixels": before, "action": actions.random(count), "next": outcome}, batch_size=[count])


def divergence(code):
    return kl_divergence(Normal(*code), Normal(0, 1)).sum(-1)


def test_gaussian_terms_by_hand():
    mean, std = torch.tensor([[1.0, 0.0]]), torch.tensor([[1.0, 2.0]])
    assert kl_to_standard_normal(mean, std).item() == pytest.approx(0.5 + 1.5 - math.log(2))
    likelihood = gaussian_log_likelihood(torch.tensor([[3.0, 0.0]]), mean, torch.tensor(2.0))
    assert likelihood.item() == pytest.approx(-0.5 - 2 * math.log(2) - math.log(2 * math.pi))


@pytest.mark.parametrize("project_sample", [False, True])
@pytest.mark.parametrize(("actions", "count"), [(FOUR, 5), (EIGHT, 3), (FOUR, 1)])
def test_each_term_of_the_db_loss(actions, count, project_sample):
    weights = {"kl_weight": 2, "prediction_weight": 3, "nce_weight": 5}
    objective = small(DynamicBottleneck, actions, latent=3, project_sample=project_sample, **weights)
    parts, (pixels, action, next_pixels) = objective.bottleneck, objective.prepare(transitions(count, actions))
    features, next_features = objective.encoder(pixels), objective.momentum_encoder(next_pixels)
    torch.manual_seed(1)
    with Noise() as noise:
        loss = objective(pixels, action, next_pixels)
    torch.manual_seed(1)
    bounds = parts(features, action, next_features)

    mean, spread = parts.posterior.network(features, action).chunk(2, -1)
    posterior = Normal(mean, spread.exp().log1p())
    predicted = parts.prediction.mean(mean + posterior.scale * noise.draws[0])
    prediction = Normal(predicted, parts.prediction.spread.exp().log1p())
    anchors = parts.projection(predicted + prediction.scale * noise.draws[1] if project_sample else predicted)
    scores = torch.einsum("id,de,je->ij", anchors, parts.score, parts.momentum_projection(next_features))
    upper = kl_divergence(posterior, Normal(0, 1)).sum(1).mean()
    predictive = prediction.log_prob(next_features).sum(1).mean()
    contrastive = Categorical(logits=scores).log_prob(torch.arange(count)).mean()
    torch.testing.assert_close(tuple(bounds), (upper, predictive, contrastive))
    torch.testing.assert_close(loss, 2 * upper - 3 * predictive - 5 * contrastive)


def test_both_forms_of_the_db_bonus():
    objective, batch = small(DynamicBottleneck), transitions()
    expected = divergence(objective.bottleneck.posterior(objective.encoder(batch["pixels"]), batch["action"]))
    torch.testing.assert_close(objective.surprise(batch), expected.sqrt())
    objective.bonus = "kl"
    torch.testing.assert_close(objective.surprise(batch), expected)


def test_the_papers_sizes_and_floors():
    parts = Bottleneck(512, 4)
    shapes = [tuple(weight.shape) for weight in parts.posterior.parameters() if weight.ndim == 2]
    assert shapes == [(256, 516)] + [(256, 260)] * 5 and parts.score.shape == (128, 128)
    shapes = [tuple(weight.shape) for weight in parts.prediction.parameters() if weight.ndim == 2]
    assert shapes == [(256, 128), *[(256, 256)] * 4, (512, 256), (512, 512), (512, 512)]
    assert parts.prediction.spread.item() == pytest.approx(1, abs=1e-4)
    assert NatureEncoder().linear.weight.shape == (512, 3136)
    parts.posterior.network.last.bias.data.fill_(-50)
    assert parts.posterior(torch.zeros(1, 512), torch.zeros(1, 4)).std.unique().tolist() == pytest.approx([1e-3])
    assert PredictionHead(2, 2, initial_std=0.01)(torch.zeros(1, 2)).std.item() == pytest.approx(0.1)


def test_a_residual_network_by_hand():
    network = ResidualNetwork(1, 1, blocks=1, outputs=1, joined=1)
    for parameter in network.parameters():
        nn.init.constant_(parameter, parameter.ndim - 1)
    # first: 0.2 (−3 + 1) = −0.4; inner: 0.6; outer: 1.6; sum: 1.2; last: 2.2
    assert network(torch.tensor([[-3.0]]), torch.tensor([[1.0]])).item() == pytest.approx(2.2)


def test_whitening_has_a_mean_for_each_pixel_and_one_deviation():
    pixels = torch.randint(256, (31, 4, 3, 3), dtype=torch.uint8) // torch.arange(1, 4)
    whitening, newest = Whitening((2, 3, 3)), pixels[:, 2:].numpy()
    for part in pixels.split([1, 20, 10]):
        whitening.observe(part)
    expected = (newest - newest.mean(0).round()) / newest.std(0).mean()
    np.testing.assert_allclose(whitening(pixels[:, 2:].float()), expected, atol=1e-5)


@pytest.mark.parametrize("actions", [FOUR, EIGHT])
def test_icm(actions):
    objective, batch = small(ICM, actions), transitions(actions=actions)
    before, after, action = (
        objective.encoder(batch["pixels"]),
        objective.encoder(batch["next", "pixels"]),
        batch["action"],
    )
    guess = objective.inverse_model(torch.cat([before, after], 1))
    inverse = -Categorical(logits=guess).log_prob(action.argmax(1)) if actions.discrete else (guess - action) ** 2
    error = ((objective.forward_model(before, action) - after) ** 2).mean(1)
    loss = objective(*objective.prepare(batch))
    torch.testing.assert_close((loss, objective.surprise(batch)), (inverse.mean() + error.mean(), error))
    weight = objective.encoder.linear.weight
    torch.testing.assert_close(torch.autograd.grad(loss, weight), torch.autograd.grad(inverse.mean(), weight))


def test_disagreement():
    objective, batch = small(Disagreement), transitions()
    guesses = torch.stack([model(objective.encoder(batch["pixels"]), batch["action"]) for model in objective.models])
    loss = ((guesses - objective.encoder(batch["next", "pixels"])) ** 2).mean()
    assert len(guesses) == 5
    torch.testing.assert_close(objective(*objective.prepare(batch)), loss)
    torch.testing.assert_close(objective.surprise(batch), guesses.var(0, correction=0).mean(1))


def test_rnd_reads_the_newest_frame_clipped():
    objective = debug_learner("rnd")[0].objectives["rnd"]
    pixels = torch.randint(256, (3, 9, 24, 24), dtype=torch.uint8)
    for encoder in (objective.encoder, objective.target):
        encoder.whitening.observe(torch.full_like(pixels, 100))
    seen, batch = inputs_of(objective.target.layers[0]), TensorDict({"next": {"pixels": pixels}}, batch_size=[3])
    error = ((objective.head(objective.encoder(pixels)) - objective.target(pixels)) ** 2).mean(1)
    torch.testing.assert_close((objective.surprise(batch), objective(*objective.prepare(batch))), (error, error.mean()))
    assert torch.equal(seen[0], (pixels[:, 6:] - 100.0).clamp(-5, 5))
    assert not torch.allclose(objective.target(pixels), objective.encoder(pixels))


def test_curiosity_bottleneck():
    objective, batch = small(CuriosityBottleneck, kl_weight=0.3, discount=0.5), transitions()
    with Noise() as noise:
        loss = objective(*objective.prepare(batch))
    (mean, spread), (next_mean, next_spread) = (
        objective.posterior(s["pixels"]).chunk(2, 1) for s in (batch, batch["next"])
    )
    std, next_std = spread.exp().log1p(), next_spread.exp().log1p()
    target = batch["next", "reward"] + torch.tensor([[0.5], [0], [0.5], [0.5], [0.5]]) * objective.value(next_mean)
    error = (objective.value(mean + std * noise.draws[0]) - target) ** 2 / 2
    torch.testing.assert_close(loss, error.mean() + 0.3 * divergence((mean, std)).mean())
    torch.testing.assert_close(objective.surprise(batch), divergence((next_mean, next_std)))


@pytest.mark.parametrize("actions", [FOUR, EIGHT])
@pytest.mark.parametrize("kind", [DynamicBottleneck, ICM, RND, Disagreement, CuriosityBottleneck])
def test_a_transition_scores_the_same_alone_and_in_a_rollout_and_under_autocast(kind, actions):
    bonus, steps = Surprise(small(kind, actions)), transitions(300, actions)
    values = bonus.along(steps)
    assert values.shape == (300,) and values.min() > 0 and not values.requires_grad
    torch.testing.assert_close(bonus(steps[299:]), values[299:])
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(bonus(steps), values, rtol=0.1, atol=0)
        assert bonus.objective(*bonus.objective.prepare(steps)).dtype == torch.float32


def rollout_for(learner):
    pixels = torch.randint(256, (2, 20, 9, 24, 24), dtype=torch.uint8)
    running = torch.zeros(20, 1, dtype=torch.bool)
    after = {"pixels": pixels[1], "reward": torch.rand(20, 1), "done": running, "terminated": running}
    steps = {"pixels": pixels[0], **learner.agent.explore(pixels[0]), "next": after}
    return TensorDict(steps, batch_size=[20]).reshape(2, 10)


@pytest.mark.parametrize("method", EXPLORERS)
def test_which_parameters_each_loss_moves(method):
    learner, _ = debug_learner(method)
    objective, gradients = learner.objectives[method], gradients_of(learner)
    learner.learn(rollout_for(learner))
    fixed = {
        "db": lambda: [objective.momentum_encoder, objective.bottleneck.momentum_projection],
        "rnd": lambda: [objective.target],
        "disagreement": lambda: [objective.encoder],
    }.get(method, list)()
    own = set(objective.parameters()) - {weight for part in fixed for weight in part.parameters()}
    policy = set(learner.agent.parameters())
    assert {name: [set(step) for step in steps] for name, steps in gradients.items()} == {
        "ppo": [policy] * 4,
        method: [own] * 4,
    }
    assert not own & policy


def test_the_momentum_networks_follow_once_an_epoch():
    learner, _ = debug_learner("db", {"objectives.db.lr": 0, "objectives.db.momentum": 0.25})
    jiggle(objective := learner.objectives["db"])
    pairs = [
        (objective.momentum_encoder.linear, objective.encoder.linear),
        (objective.bottleneck.momentum_projection[0], objective.bottleneck.projection[0]),
    ]
    expected = [online.weight + 0.75**2 * (target.weight - online.weight) for target, online in pairs]
    learner.learn(rollout_for(learner))
    torch.testing.assert_close([target.weight.data for target, _ in pairs], expected)


@pytest.mark.parametrize("method", EXPLORERS)
def test_only_cb_sees_the_tasks_reward_when_learning_is_reward_free(method):
    def learned(reward):
        torch.manual_seed(0)
        learner, _ = debug_learner(method)
        learner.learn(rollout_for(learner).set(("next", "reward"), torch.full((2, 10, 1), reward)))
        return [
            nn.utils.parameters_to_vector(p.flatten() for p in part.parameters())
            for part in (learner.agent, learner.objectives[method])
        ]

    (policy, model), (other_policy, other_model) = learned(0.0), learned(9.0)
    assert torch.equal(policy, other_policy) and torch.equal(model, other_model) == (method != "cb")


@pytest.mark.parametrize(("agent", "task"), [("SAC", LIGHT), ("SAC", DISCRETE_LIGHT), ("PPO", DISCRETE_LIGHT)])
@pytest.mark.parametrize("method", ["sim", *EXPLORERS])
def test_every_bonus_trains_with_every_agent(simrl, method, agent, task):
    Path("mine.yaml").write_text(f"extends: {method}\nagent: {{class_path: simrl.agents.{agent}}}")
    simrl("fit", "--config", "mine.yaml", *QUICK, "--task", task, "--frames", 60, "--eval.clips=false")
    last = read_rows(RunFolder("run").metrics)[-1]
    assert {name.split("/")[0] for name, value in last.items() if "/" in name and float(value)} == {
        "loss",
        "bonus",
        "added",
    }
    assert f"loss/{'ppo' if agent == 'PPO' else 'critic'}" in last


def test_db_can_share_the_agents_encoder():
    learner, _ = debug_learner("sac-db", {"objectives.db.encoder": None})
    assert set(learner.agent.encoder.parameters()) < set(learner.adams["db"].param_groups[0]["params"])


def test_the_warm_up_alone_sets_the_whitening(simrl):
    simrl("fit", "--config", "db", *QUICK, "--frames", 80, "--warmup.steps=30")
    state = RunFolder("run").read_checkpoint()["state_dict"]
    assert [count.item() for name, count in state.items() if name.endswith("whitening.moments.count")] == [40] * 3


@pytest.mark.parametrize(
    ("task", "noise", "weights"),
    [
        ("ALE/Breakout", "box", (0.1, 0.1)),
        ("ale/gopher", "none", (0.001, 0.01)),
        ("ALE/ms_pacman", "none", (0.1, 0.1)),
        ("ALE/MsPacman-v5", "box", (0.001, 0.01)),
        ("ALE/Pong", "sticky", (0.1, 0.01)),
        ("maze", "box", (0.001, 0.01)),
    ],
)
def test_the_games_weights_are_defaults(task, noise, weights):
    def loaded(*layers):
        spec = load_config(layers, {"task": task, "noise": noise}).objectives["db"]
        return spec["kl_weight"], spec["nce_weight"]

    Path("mine.yaml").write_text("objectives: {db: {kl_weight: 0.7}}")
    assert loaded("db") == weights and loaded("db", "mine.yaml") == (0.7, weights[1])


def test_analyze_draws_the_three_plots(simrl, refusal):
    for method in ("db", "icm", "ppo"):
        simrl("fit", "--config", method, *QUICK, "--task", "maze", "--frames", 200, "--run_dir", f"{method} $a$")
    printed = simrl("analyze", "db $a$", "icm $a$", "--out", "plots", "--steps", 50)
    assert printed.count("rank correlation") == 2
    assert [Image.open(f"plots/{name}.png").width for name in ("embedding", "bonus", "visits")] == [880, 1000, 880]
    assert "no exploration objective" in refusal("analyze", "ppo $a$")
    simrl("fit", "--config", "db", *QUICK)
    assert "sees maze" in refusal("analyze", "run", "db $a$", "--trust", "toys")


def test_peaks_and_rank_correlation():
    values = np.zeros(100)
    values[[10, 12, 50, 90]] = 3, 2, 1, 4
    assert peaks(values, 3) == [10, 50, 90]
    first, second = np.random.default_rng(0).integers(6, size=(2, 40))
    assert rank_correlation(first, first + second) == pytest.approx(scipy.stats.spearmanr(first, first + second)[0])


def test_progress_on_an_objective_that_samples_is_zero_for_unchanged_weights():
    learner, config = debug_learner("sim-db", {"bonuses.progress.objective": "db"})
    assert learner.intrinsic_reward.bonuses["progress"](random_batch(learner, config)) == 0


def test_a_bonus_of_ones_own_gets_a_rollouts_pixels_as_floats():
    class Change(Bonus):
        def forward(self, batch):
            return (batch["next", "pixels"] - batch["pixels"]).mean((1, 2, 3))

    pixels = torch.full((2, 3, 3, 4, 4), 5, dtype=torch.uint8)
    rollout = TensorDict({"pixels": pixels, "next": {"pixels": pixels - 2, "reward": torch.zeros(2, 3, 1)}}, [2, 3])
    assert (IntrinsicReward({"change": Change()}).along(rollout)["next", "reward"] == -2).all()
