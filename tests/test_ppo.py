import json
import statistics

import pytest
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.modules import IndependentNormal, OneHotCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from toys import DISCRETE_LIGHT, LIGHT, ON_POLICY, QUICK, assert_same_run, columns, debug_learner, jiggle

from simrl.data.rollout import empty_rollout, take_steps
from simrl.functional import clipped_surrogate
from simrl.runs import RunFolder, read_rows

RUN = RunFolder("run")


def test_the_surrogate_by_hand():
    ratio, advantage = torch.tensor([2, 2, 0.5, 0.5]), torch.tensor([1.0, -1, 1, -1])
    assert clipped_surrogate(ratio.log(), torch.zeros(4), advantage, 0.1).item() == pytest.approx(
        -(1.1 - 2 + 0.5 - 0.9) / 4
    )


@pytest.mark.parametrize("task", [LIGHT, DISCRETE_LIGHT])
def test_the_loss_agrees_with_torchrl(task):
    agent = debug_learner("ppo", {"agent.entropy_weight": 0.3}, task)[0].agent
    pixels = torch.randint(256, (16, 9, 24, 24), dtype=torch.uint8)
    targets = {"advantage": torch.randn(16), "value_target": torch.randn(16)}
    batch = TensorDict({"pixels": pixels, **agent.explore(pixels), **targets}, batch_size=[16])
    jiggle(agent, 0.1)
    ((_, loss),) = agent.losses(batch, 0)

    outputs = agent.heads.policy(hidden := agent.heads.shared(agent.encoder(pixels)))
    given = (
        {"logits": outputs}
        if agent.actions.discrete
        else {"loc": outputs, "scale": agent.heads.log_std.exp().expand(16, 1)}
    )
    copy = TensorDictModule(lambda *values: values, list(given), list(given))
    kind = OneHotCategorical if agent.actions.discrete else IndependentNormal
    reference = ClipPPOLoss(
        ProbabilisticActor(copy, in_keys=list(given), distribution_class=kind, return_log_prob=True),
        TensorDictModule(agent.heads.value, ["hidden"], ["state_value"]),
        clip_epsilon=0.1,
        entropy_coeff=0.3,
        critic_coeff=0.5,
        loss_critic_type="l2",
        functional=False,
    )
    data = {**given, "hidden": hidden, "action": batch["drawn"], "action_log_prob": batch["log_prob"]}
    terms = reference(TensorDict(data | {key: value[:, None] for key, value in targets.items()}, batch_size=[16]))
    assert 0 < terms["clip_fraction"] < 1
    torch.testing.assert_close(loss, terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"])


@pytest.mark.parametrize("episodic", [True, False])
def test_advantages_at_episode_ends(episodic):
    agent = debug_learner("ppo", {"agent.episodic": episodic, "agent.discount": 0.5, "agent.gae_lambda": 0.8})[0].agent
    pixels = torch.randint(256, (2, 3, 9, 24, 24), dtype=torch.uint8)
    final = agent.explore(pixels.flatten(0, 1))["value"].view(2, 3)
    # At their second step, the first environment terminates and the second is truncated.
    done, terminated = torch.tensor([[[0, 1, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 0]]]).bool()[..., None]
    after = {"pixels": pixels, "reward": torch.ones(2, 3, 1), "done": done, "terminated": terminated}
    result = agent.appraise(TensorDict({"value": torch.tensor([[1.0, 2, 4]] * 2), "next": after}, batch_size=[2, 3]))

    last = 1 + 0.5 * final[:, 2] - 4
    middle = 1 + 0.5 * torch.tensor([0, final[1, 1]]) - 2 if episodic else 1 + 0.5 * 4 - 2 + 0.4 * last
    advantage = torch.stack([1 + 0.5 * 2 - 1 + 0.4 * middle, middle, last], 1)
    torch.testing.assert_close(result["value_target"], advantage + torch.tensor([1, 2, 4]))
    torch.testing.assert_close(result["advantage"], (advantage - advantage.mean()) / advantage.std(correction=0))


@pytest.mark.parametrize("whole", [True, False])
def test_an_epoch_takes_each_step_once(whole):
    minibatches = debug_learner("ppo", {"agent.envs": 6, "agent.whole_trajectories": whole})[0].agent.epoch()
    assert sorted(torch.cat(minibatches).tolist()) == list(range(60))
    assert [len((numbers // 10).unique()) for numbers in minibatches] == [3 if whole else 6] * 2


def test_a_rollout_gives_back_its_steps():
    steps = TensorDict({"pixels": torch.rand(2, 3, 4, 5, 6), "next": {"reward": torch.rand(2, 3, 1)}}, [2, 3])
    rollout, numbers = empty_rollout(steps[:, 0], 3), torch.tensor([5, 0, 4])
    for index in range(3):
        rollout[:, index] = steps[:, index]
    assert (take_steps(rollout.reshape(-1), numbers) == steps.reshape(-1)[numbers]).all()


@pytest.mark.parametrize("task", [LIGHT, DISCRETE_LIGHT])
def test_ppo_learns_a_toy_task(simrl, task):
    settings = ("--agent.envs=8", "--agent.lr=3e-3", "--agent.clip=0.2", "--agent.discount=0", "--eval.episodes=4")
    simrl("fit", "--config", "ppo", *QUICK, "--task", task, "--frames", 2400, *settings)
    assert float(read_rows(RUN.metrics)[0]["episode_return"]) < 6.5
    assert statistics.fmean(float(row["return"]) for row in read_rows(RUN.evaluations)) > 9


@pytest.mark.parametrize("method", ON_POLICY)
def test_every_preset_trains_on_dm_control_in_whole_rollouts(simrl, method):
    simrl("fit", "--config", method, *QUICK, "--task", "cartpole-swingup", "--frames", 400, "--eval.clips=false")
    assert columns(RUN.metrics, "frames", "agent_steps", "updates") == [
        ("160", "20", "0"),
        ("320", "40", "4"),
        ("480", "60", "8"),
    ]


def test_workers_and_evaluations_do_not_change_what_is_learned(simrl):
    command = ("fit", "--config", "db", *QUICK, "--task", "ALE/Breakout", "--noise", "box", "--agent.envs=3")
    command += ("--agent.rollout_steps=100", "--frames", 2400, "--device", "cpu")
    simrl(*command)
    simrl(*command, "--env.workers=2", "--eval.every=1000", "--run_dir", "spread")
    assert_same_run("run", "spread")
    assert columns(RunFolder("spread").evaluations, "frames") == [("1200",), ("2400",)]


def test_a_row_holds_the_mean_of_the_episodes_that_ended(simrl):
    simrl("fit", "--config", "ppo", *QUICK, "--task", "gym:toys:Numbered-v0", "--agent.rollout_steps=2", "--frames", 12)
    # Each environment's episodes last 3 steps, and earn 2 + 3 + 4 and then 6 + 7 + 8.
    assert columns(RUN.metrics, "episode_return", "episodes") == [("", "0"), ("9.0", "2"), ("21.0", "2")]


def test_bench_times_whole_rollouts(simrl):
    result = json.loads(
        simrl("bench", "--config", "db", "--config", "debug", "--task", "maze", "--frames", "10M").splitlines()[-1]
    )
    assert result["hours"] == pytest.approx(result["seconds_per_step"] * 1e7 / 3600, rel=0.01) and result["hours"] > 0
