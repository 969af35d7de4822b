"""Every preset's losses, gradients and encoder passes."""

import oracle
import pytest
import torch
import torch.nn.functional as F
from oracle import under
from spies import Noise, gradients_of, inputs_of, outputs_of
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch.utils._python_dispatch import TorchDispatchMode
from torchrl.modules import ProbabilisticActor, TanhNormal
from torchrl.objectives import SACLoss
from toys import DISCRETE_LIGHT, LIGHT, METHODS, OFF_POLICY, ON_POLICY, debug_learner, jiggle, random_batch, sampler

from simrl.config import load_config, preset_names
from simrl.envs.settings import make_env
from simrl.errors import UserError
from simrl.training.assembly import build_learner


def jiggled(method, overrides=None, **options):
    learner, config = debug_learner(method, overrides, **options)
    jiggle(learner)
    return learner, random_batch(learner, config)


def test_the_tests_know_every_preset():
    assert set(preset_names()) == {*OFF_POLICY, *ON_POLICY, "cpu", "debug"}


@pytest.mark.parametrize("method", [method for method in METHODS if method != "sim-plus"])
def test_sac_losses(method):
    learner, batch = jiggled(method)
    agent, per_frame = learner.agent, int(method == "simgrl")
    weights, weak = oracle.weights_of(agent), outputs_of(agent.view)
    is_strong = method in ("svea", "svea-overlay", "sada", "simgrl")
    strong = outputs_of(agent.augment) if is_strong else []
    with Noise() as noise:
        losses = {name: loss.item() for name, loss in agent.losses(agent.prepare(batch), update=0)}

    pixels, next_pixels = weak
    after = batch["next"]
    target = oracle.td_target(
        weights, after["reward"][:, 0], after["terminated"][:, 0], next_pixels, noise.draws[0], per_frame
    )
    clean, *augmented = (oracle.encoder(under(weights, "encoder"), view, per_frame) for view in (pixels, *strong))
    critic = oracle.critic_loss(weights, clean, batch["action"], target)
    if is_strong:
        critic = 0.5 * critic + 0.5 * oracle.critic_loss(weights, *augmented, batch["action"], target)
    actor, log_prob = oracle.actor_loss(weights, clean, clean, noise.draws[1][:8])
    if method == "sada":
        other, other_log_prob = oracle.actor_loss(weights, *augmented, clean, noise.draws[1][8:])
        actor, log_prob = (actor + other) / 2, (log_prob + other_log_prob) / 2
    temperature = weights["log_temperature"].exp() * (1 - log_prob).mean()
    expected = {"critic": critic.item(), "actor": actor.item(), "temperature": temperature.item()}
    assert losses == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("changes", "combine"), [({}, torch.minimum), ({"agent.average_critics": True}, lambda one, two: (one + two) / 2)]
)
def test_sim_plus_leaves_the_encoder_to_the_objectives_and_can_average_the_critics(changes, combine):
    learner, batch = jiggled("sim-plus", changes)
    agent, weights, after = learner.agent, oracle.weights_of(learner.agent), batch["next"]
    with Noise() as noise:
        losses = dict(agent.losses(agent.prepare(batch), update=0))

    def soft_value(critic, pixels, draw):
        action, log_prob = oracle.policy(under(weights, "actor"), features := agent.encoder(pixels).double(), draw)
        return combine(*oracle.q_values(under(weights, critic), features, action)) - agent.temperature * log_prob

    later = soft_value("target_critic", after["pixels"], noise.draws[0])
    target = after["reward"][:, 0] + 0.99 * ~after["terminated"][:, 0] * later
    critic = oracle.critic_loss(weights, agent.encoder(batch["pixels"]).double(), batch["action"], target)
    actor = -soft_value("critic", batch["pixels"], noise.draws[1]).mean()
    assert [losses["critic"].item(), losses["actor"].item()] == pytest.approx([critic.item(), actor.item()], rel=1e-4)
    losses["critic"].backward()
    assert all(weight.grad is None for weight in agent.encoder.parameters())


def test_an_averaged_policy_acts_while_the_online_one_explores():
    (learner, config), (plain, _) = (debug_learner("drq", {"agent.policy_tau": tau}) for tau in (0.25, None))
    agent, pixels = learner.agent, random_batch(learner, config)["pixels"]
    before = {name: weight.clone() for name, weight in agent.state_dict().items()}
    jiggle(agent.encoder, 0.1)
    jiggle(agent.actor, 0.1)
    learner.update(sampler(learner, config))
    after = agent.state_dict()
    for share, explore in ((0.25, False), (1, True)):
        plain.agent.load_state_dict({key: before[key].lerp(after[key], share) for key in plain.agent.state_dict()})
        actions = []
        for each in (agent, plain.agent):
            torch.manual_seed(0)
            actions.append(each.act(pixels, explore))
        torch.testing.assert_close(*actions, atol=1e-4, rtol=0)
    with pytest.raises(UserError, match="a copy of it acts"):
        debug_learner("pad", {"agent.policy_tau": 0.1})


def test_sac_agrees_with_torchrl():
    learner, _ = jiggled("sac")
    agent = learner.agent
    agent.target_critic.load_state_dict(agent.critic.state_dict())
    agent.target_encoder.load_state_dict(agent.encoder.state_dict())
    batch = agent.prepare(jiggled("sac")[1])

    class Gaussian(torch.nn.Sequential):
        def forward(self, features):
            mean, raw = super().forward(features).chunk(2, -1)
            return mean, (-10 + 6 * (raw.tanh() + 1)).exp()

    class Q(torch.nn.Sequential):
        def forward(self, state, action):
            return super().forward(torch.cat([state, action], -1))

    gaussian = TensorDictModule(Gaussian(agent.actor.trunk, agent.actor.head), ["features"], ["loc", "scale"])
    reference = SACLoss(
        ProbabilisticActor(gaussian, in_keys=["loc", "scale"], distribution_class=TanhNormal),
        [TensorDictModule(Q(*head), ["state", "action"], ["state_action_value"]) for head in agent.critic.heads],
        loss_function="l2",
        alpha_init=0.1,
        target_entropy=-1.0,
        deactivate_vmap=True,
    )
    reference.make_value_estimator(gamma=0.99)
    reference.log_alpha.data.copy_(agent.log_temperature)
    now, after = (
        {"features": f, "state": agent.critic.trunk(f)}
        for f in (batch["encoder_features"], agent.encoder(batch["next", "pixels"]))
    )
    ends = batch["next", "terminated"]
    after |= {"reward": batch["next", "reward"], "terminated": ends, "done": ends}
    data = TensorDict({**now, "action": batch["action"], "next": after}, batch_size=[8])

    def seeded(compute):
        torch.manual_seed(1)
        return compute().item()

    ours = seeded(lambda: agent.critic_loss([now["features"]], batch["action"], agent.target(batch)))
    assert ours == pytest.approx(seeded(lambda: reference.qvalue_v2_loss(data)[0]), rel=1e-4)
    ours = seeded(lambda: agent.actor_loss([now["features"]])[0])
    assert ours == pytest.approx(seeded(lambda: reference.actor_loss(data)[0]), rel=1e-4)


def test_discrete_sac_takes_expectations_over_actions():
    learner, batch = jiggled("sac", task=DISCRETE_LIGHT)
    agent, weights = learner.agent, oracle.weights_of(learner.agent)
    losses = {name: loss.item() for name, loss in agent.losses(agent.prepare(batch), update=0)}

    def outputs(encoder, network, head, pixels):
        state = oracle.trunk(under(weights, f"{network}.trunk"), oracle.encoder(under(weights, encoder), pixels))
        return oracle.head(under(weights, f"{network}.{head}"), state)

    def soft_value(pixels, prefix):
        policy = torch.distributions.Categorical(logits=outputs("encoder", "actor", "head", pixels))
        q = [outputs(f"{prefix}encoder", f"{prefix}critic", f"heads.{index}", pixels) for index in range(2)]
        return (policy.probs * torch.min(*q)).sum(1) + alpha * policy.entropy(), q, policy.entropy()

    alpha, after = weights["log_temperature"].exp(), batch["next"]
    target = after["reward"][:, 0] + 0.99 * ~after["terminated"][:, 0] * soft_value(after["pixels"], "target_")[0]
    value, q, entropy = soft_value(batch["pixels"], "")
    critic = sum(F.mse_loss(each[range(8), batch["action"].argmax(1)], target) for each in q)
    expected = {"critic": critic, "actor": -value.mean(), "temperature": alpha * (entropy.mean() - 0.34657359)}
    assert losses == pytest.approx({name: loss.item() for name, loss in expected.items()}, rel=1e-4)


def test_curl_loss():
    learner, batch = jiggled("curl")
    objective, agent = learner.objectives["curl"], oracle.weights_of(learner.agent)
    first, second = objective.prepare(batch)
    anchors = oracle.trunk(under(agent, "critic.trunk"), oracle.encoder(under(agent, "encoder"), first))
    keys = oracle.trunk(under(agent, "target_critic.trunk"), oracle.encoder(under(agent, "target_encoder"), second))
    scores = torch.einsum("id,de,je->ij", anchors, objective.weight.double(), keys).exp()
    assert not torch.equal(first, second)
    assert objective(first, second).item() == pytest.approx(
        -(scores.diag() / scores.sum(1)).log().mean().item(), rel=1e-4
    )


def test_soda_loss_and_its_moving_target():
    learner, batch = jiggled("soda")
    objective = learner.objectives["soda"]
    weights, crops, overlaid = oracle.weights_of(objective), outputs_of(objective.view), inputs_of(objective.augment)
    clean, augmented = objective.prepare(batch)
    assert torch.equal(clean, crops[0].float()) and torch.equal(overlaid[0], crops[1].float())
    assert not torch.equal(*crops)

    def embed(network, pixels):
        return oracle.projector(under(weights, f"{network}.1"), oracle.encoder(under(weights, f"{network}.0"), pixels))

    predicted = oracle.projector(under(weights, "predictor"), embed("online", augmented))
    expected = (2 - 2 * F.cosine_similarity(predicted, embed("target", clean))).mean() / 16
    assert objective(clean, augmented).item() == pytest.approx(expected.item(), rel=1e-4)
    objective.after_step()
    for name, moved in oracle.weights_of(objective.target).items():
        expected = 0.995 * weights[f"target.{name}"] + 0.005 * weights[f"online.{name}"]
        torch.testing.assert_close(moved, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("discrete", [False, True])
def test_inverse_dynamics_loss(discrete):
    learner, batch = jiggled("pad", **({"task": DISCRETE_LIGHT} if discrete else {}))
    objective = learner.objectives["inverse"]
    weights = oracle.weights_of(objective)
    before, after, action = objective.prepare(batch)
    states = [
        oracle.trunk(under(weights, "embed.1"), oracle.encoder(under(weights, "embed.0"), o)) for o in (before, after)
    ]
    predicted = oracle.head(under(weights, "head"), torch.cat(states, 1))
    expected = -predicted.softmax(1)[action.bool()].log().mean() if discrete else (predicted - action).square().mean()
    assert objective(before, after, action).item() == pytest.approx(expected.item(), rel=1e-4)


def moved_by_objectives(learner):
    agent, objectives = learner.agent, learner.objectives
    parts = {
        "barlow": lambda o: [agent.encoder, o.projector],
        "curl": lambda o: [agent.encoder, agent.critic.trunk, torch.nn.ParameterList([o.weight])],
        "soda": lambda o: [agent.encoder, o.online[1], o.predictor],
        "landmarks": lambda o: [agent.encoder],
        "restoration": lambda o: [o.restorer],
        "inverse": lambda o: [agent.encoder.layers[:2], o.embed[0].layers[2], o.embed[1], o.head],
    }
    return {name: parts[name](objective) for name, objective in objectives.items()}


@pytest.mark.parametrize("method", METHODS)
def test_which_parameters_each_loss_moves(method):
    learner, config = debug_learner(method)
    jiggle(learner)
    agent, gradients, moved, before = learner.agent, gradients_of(learner), {}, {}
    for name, adam in learner.adams.items():
        adam.register_step_pre_hook(lambda *_: before.update({p: p.clone() for p in learner.parameters()}))
        adam.register_step_post_hook(
            lambda *_, name=name: moved.update({name: {p for p in before if not torch.equal(p, before[p])}})
        )
    learner.update(sampler(learner, config))

    by_critic = [agent.critic] if method == "sim-plus" else [agent.encoder, agent.critic]
    modules = {"critic": by_critic, "actor": [agent.actor]} | moved_by_objectives(learner)
    expected = {name: {p for module in group for p in module.parameters()} for name, group in modules.items()}
    expected["temperature"] = {agent.log_temperature}
    assert {name: set(steps[0]) for name, steps in gradients.items()} == expected
    # A bias that batch normalisation cancels has a gradient of 0, so only matrices are sure to move.
    for name, parameters in expected.items():
        assert {p for p in parameters if p.ndim != 1} <= moved[name] <= parameters
    if method == "pad":
        assert not set(agent.encoder.layers[2].parameters()) & expected["inverse"]


@pytest.mark.parametrize(
    ("method", "passes", "backward"),
    [
        *((method, [3, 3], [1, 1]) for method in ("sac", "rad", "drq")),
        *((method, [4, 4], [2, 2]) for method in ("svea", "svea-overlay", "sada", "simgrl")),
        *((method, [5, 3], [3, 1]) for method in ("sim-no-reward", "pad")),
        ("sim", [8, 6], [3, 1]),
        ("curl", [5, 5], [2, 2]),
        ("soda", [5, 3], [2, 1]),
    ],
)
def test_encoder_passes_in_two_updates(method, passes, backward):
    learner, config = debug_learner(method)
    calls = []
    for module in learner.modules():
        if type(module).__name__.endswith("Encoder"):
            module.register_forward_hook(lambda _, inputs, output: calls.append((len(output), output.requires_grad)))
    for update in range(2):
        calls.clear()
        learner.update(sampler(learner, config))
        assert [size for size, _ in calls] == [8] * passes[update]
        assert sum(trains for _, trains in calls) == backward[update]


def test_svea_shifts_both_observations_and_keeps_its_strong_view_from_targets():
    learner, batch = jiggled("svea")
    agent = learner.agent
    weak, strong = outputs_of(agent.view), outputs_of(agent.augment)
    online, target = inputs_of(agent.encoder), inputs_of(agent.target_encoder)
    list(agent.losses(agent.prepare(batch), update=0))
    assert not torch.equal(weak[0], batch["pixels"]) and not torch.equal(weak[1], batch["next", "pixels"])
    for seen, expected in zip([*online, *target], [weak[0], strong[0], weak[1], weak[1]], strict=True):
        assert torch.equal(seen, expected.float())


@pytest.mark.parametrize("method", OFF_POLICY)
def test_an_update_reads_no_value_on_the_host(method):
    class Reads(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            if {torch.Tag.data_dependent_output} & set(function.tags) or "nonzero" in function.name():
                reads.append(function.name())
            return function(*arguments, **keywords or {})

    learner, config = debug_learner(method)
    batch, reads = random_batch(learner, config), []
    with Reads():
        learner.update(lambda *_: batch)
        assert reads == []
        learner.recent_metrics()
    assert reads


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("method", OFF_POLICY)
def test_updates_on_cuda(method):
    learner, config = debug_learner(method, {"device": "cuda", "precision": "auto"})
    for _ in range(3):
        learner.update(sampler(learner, config))
    assert learner.device.type == "cuda" and learner.recent_metrics()["loss/critic"] > 0


@pytest.mark.parametrize("method", OFF_POLICY)
def test_the_cpu_overlay_fits_every_method(method):
    config = load_config([method, "cpu"], {"task": LIGHT, "device": "cpu"})
    learner = build_learner(config, make_env(config.task, config.env))
    learner.update(sampler(learner, config))
    assert set(learner.recent_metrics()) == set(learner.metric_names)
