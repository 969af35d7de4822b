"""SIM's whole update against Algorithm 1 of the paper."""

import copy

import oracle
import pytest
import torch
from oracle import under
from spies import Noise, gradients_of, outputs_of
from torch.testing import assert_close
from toys import debug_learner, jiggle, random_batch, sampler


class Algorithm1:
    """Keeps its own float64 weights and Adams from the first update on. It is handed only the random draws."""

    def __init__(self, learner, mu):
        self.agent, self.mu = oracle.weights_of(learner.agent), mu
        self.projector = oracle.weights_of(learner.objectives["barlow"].projector)
        self.encoder = under(self.agent, "encoder")
        self.previous = None
        self.groups = {
            "critic": [*self.encoder.values(), *under(self.agent, "critic").values()],
            "actor": [*under(self.agent, "actor").values()],
            "temperature": [self.agent["log_temperature"]],
            "barlow": [*self.encoder.values(), *self.projector.values()],
        }
        self.adams = {name: torch.optim.Adam(group, 1e-3) for name, group in self.groups.items()}
        self.adams["temperature"] = torch.optim.Adam(self.groups["temperature"], 1e-4, betas=(0.5, 0.999))

    def ssl_loss(self, encoder, projector, clean, augmented):
        return oracle.barlow(*(oracle.projector(projector, oracle.encoder(encoder, o)) for o in (clean, augmented)))

    def descend(self, name, loss):
        self.metrics[f"loss/{name}"] = loss.item()
        self.gradients[name] = torch.autograd.grad(loss, self.groups[name])
        for weight, gradient in zip(self.groups[name], self.gradients[name], strict=True):
            weight.grad = gradient
        self.adams[name].step()

    def update(self, step, batch, crops, images, noises):
        self.metrics, self.gradients = {}, {}

        def overlay(pixels):
            return 0.5 * pixels.double() + 0.5 * images.pop(0).double().repeat(1, 3, 1, 1)

        pixels, next_pixels = crops.pop(0), crops.pop(0)
        augmented = overlay(pixels)
        current = copy.deepcopy((self.encoder, self.projector))
        before = self.ssl_loss(*(self.previous or current), pixels, augmented).item()
        progress = self.metrics["bonus/progress"] = (
            before - self.ssl_loss(*current, pixels, augmented).item()
        ) / before
        self.previous = current

        reward, terminated = (
            batch["next", "reward"][:, 0].double() + self.mu * progress,
            batch["next", "terminated"][:, 0],
        )
        target = oracle.td_target(self.agent, reward, terminated, next_pixels, noises.pop(0))
        features = oracle.encoder(self.encoder, pixels)
        self.descend("critic", oracle.critic_loss(self.agent, features, batch["action"], target))
        if step % 2 == 0:
            loss, log_prob = oracle.actor_loss(self.agent, features, features, noises.pop(0))
            self.descend("actor", loss)
            self.descend("temperature", (self.agent["log_temperature"].exp() * (-log_prob + 1)).mean())
            with torch.no_grad():
                for name, weight in self.agent.items():
                    if name.startswith("target_"):
                        rate = 0.01 if ".heads." in name else 0.05
                        weight.copy_(rate * self.agent[name.removeprefix("target_")] + (1 - rate) * weight)
            fresh = crops.pop(0)
            self.descend("barlow", self.ssl_loss(self.encoder, self.projector, fresh, overlay(fresh)))


def test_updates_match_a_float64_reading_of_algorithm_1():
    # A large μ lets a wrong reward show in the critic's loss and gradients.
    learner, config = debug_learner("sim", {"bonuses.progress.weight": 50})
    jiggle(learner)
    learner.intrinsic_reward.bonuses["progress"].remembered.catch_up()
    literal = Algorithm1(learner, mu=50)
    # Adam's default ε would turn float32's rounding of a zero gradient into a full step.
    for adam in (*learner.adams.values(), *literal.adams.values()):
        adam.param_groups[0]["eps"] = 1e-2
    crops, images = outputs_of(learner.agent.view), outputs_of(learner.objectives["barlow"].augment.pool)
    gradients, rewards = gradients_of(learner), []

    for step in range(4):
        batches = [random_batch(learner, config) for _ in range(2)]
        queue = iter(batches)
        with Noise() as noise:
            learner.update(lambda *_, queue=queue: next(queue))
        # The reward passes the RL crop through the view again, which must leave it alone.
        assert torch.equal(crops.pop(2), crops[0].float())
        literal.update(step, batches[0], crops, images, noise.draws)
        assert crops == images == noise.draws == []

        metrics = learner.recent_metrics()
        assert metrics.pop("temperature") == pytest.approx(literal.agent["log_temperature"].exp().item())
        assert metrics.pop("added/progress") == pytest.approx(50 * abs(metrics["bonus/progress"]))
        assert metrics == pytest.approx(literal.metrics, rel=2e-4, abs=2e-6)
        rewards.append(metrics["bonus/progress"])
        assert {name for name, steps in gradients.items() if steps} == literal.gradients.keys()
        for name, expected in literal.gradients.items():
            actual = gradients[name].pop()
            actual = torch.cat([actual[p].flatten() for p in learner.adams[name].param_groups[0]["params"]])
            expected = torch.cat([gradient.flatten() for gradient in expected])
            assert (actual - expected).norm() < 1e-4 * expected.norm(), (step, name)

    assert rewards[0] == 0 and all(abs(reward) > 1e-4 for reward in rewards[1:])
    for name, weight in under(oracle.weights_of(learner.agent), "target_critic").items():
        assert_close(weight, literal.agent[f"target_critic.{name}"], atol=1e-5, rtol=0)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"bonuses.progress.samples": 4},
        {"objectives.barlow.encoder": {"class_path": "simrl.nn.Encoder", "filters": [8, 8, 8]}},
    ],
)
def test_unchanged_weights_earn_exactly_nothing(bf16, variant):
    frozen = {"agent.critic_lr": 0, "objectives.barlow.lr": 0} | variant
    learner, config = debug_learner("sim", frozen | {"precision": "bf16" if bf16 else "32"})
    for _ in range(3):
        learner.update(sampler(learner, config))
        assert learner.recent_metrics()["bonus/progress"] == 0


def test_bf16_follows_float32():
    metrics, gradients = {}, {}
    for precision, dtype in (("32", torch.float32), ("bf16", torch.bfloat16)):
        torch.manual_seed(0)
        learner, config = debug_learner("sim", {"precision": precision, "agent.batch_size": 32, "agent.critic_lr": 0})
        # The reward then has a real change of weights to score.
        jiggle(learner, 0.05)
        features, values, steps = (
            outputs_of(learner.agent.encoder),
            outputs_of(learner.agent.critic),
            gradients_of(learner),
        )
        learner.update(sampler(learner, config))
        assert features[0].dtype == dtype and values[0].dtype == torch.float32
        metrics[precision] = learner.recent_metrics()
        gradients[precision] = {
            name: torch.cat([g.flatten() for g in step.values()]) for name, (step,) in steps.items()
        }
    assert metrics["bf16"] == pytest.approx(metrics["32"], rel=0.05)
    for name, gradient in gradients["32"].items():
        assert torch.cosine_similarity(gradient, gradients["bf16"][name], 0) > 0.95, name
