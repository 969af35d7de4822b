import numpy as np
import pytest
import torch
from PIL import Image
from spies import inputs_of
from toys import LIGHT, QUICK, debug_learner, jiggle

from simrl.config import Config
from simrl.envs.settings import episode_seed, make_env
from simrl.evaluation.episodes import Evaluator
from simrl.evaluation.evaluate import load_learner
from simrl.evaluation.players import AdaptingPlayer
from simrl.runs import RunFolder, read_rows

RUN = RunFolder("run")


def test_parallel_episodes_equal_a_plain_loop_on_the_policys_mean(simrl):
    simrl(
        "fit", "--config", "rad", "--config", "debug", "--task", "cartpole-swingup", "--frames", 200, "--run_dir", "run"
    )
    printed = simrl("eval", "run", "--modes", "train,rotate_easy+video_synth", "--episodes", 3, "--workers", 2)
    config = Config.from_tree(RUN.read_config())
    agent = load_learner(RUN, config).agent.cpu()
    for mode in ("train", "video_synth+rotate_easy"):
        expected = [0.0] * 3
        with make_env(config.task, config.env, mode) as env:
            for episode in range(3):
                pixels, over = env.reset(seed=episode_seed(0, episode, evaluation=True))[0], False
                while not over:
                    action = agent.act(torch.from_numpy(pixels[None, :, 2:-2, 2:-2]))[0]
                    pixels, reward, _, over, _ = env.step(action.numpy())
                    expected[episode] += reward
        rows = [row for row in read_rows(RUN.evaluations) if row["mode"] == mode]
        assert [float(row["return"]) for row in rows] == pytest.approx(expected, rel=1e-3)
        assert f"{np.mean(expected):.1f} ± " in printed and (RUN.clips / f"{mode}-200.gif").exists()
    assert Image.open(RUN.picture).height == 2 * (4 * 28 + 4) + 4


def test_a_shorter_evaluation_loses_no_episode(simrl):
    simrl("fit", "--config", "sac", *QUICK)
    simrl("eval", "run", "--episodes", 11, "--trust", "toys")
    before = read_rows(RUN.evaluations)
    simrl("eval", "run", "--episodes", 8, "--trust", "toys")
    assert read_rows(RUN.evaluations) == before and [row["episode"] for row in before] == list(map(str, range(11)))


def test_episodes_go_through_the_policy_together():
    learner, config = debug_learner("sac", {"eval.episodes": 11})
    batches = inputs_of(learner.agent.encoder)
    (score,) = Evaluator(config)(learner)
    assert [len(batch) for batch in batches] == [8] * 10 + [3] * 10 and len(set(score.returns)) == 11


def test_results_say_how_many_official_clips_there_were(simrl, dmcgb):
    simrl(
        "fit", "--config", "sac", "--config", "debug", "--task", "cartpole-swingup", "--frames", 8, "--run_dir", "run"
    )
    clips = f"{len(list(dmcgb.glob('video_easy/*')))} of 10 clips"
    assert clips in simrl("eval", "run", "--modes", "video_easy", "--episodes", 1, "--data_dir", dmcgb)
    assert read_rows(RUN.evaluations)[-1]["assets"] == clips


def test_pad_adapts_a_fresh_copy_in_each_episode():
    learner, config = debug_learner("pad")
    jiggle(learner)
    trained = {name: tensor.clone() for name, tensor in learner.state_dict().items()}
    player, env = AdaptingPlayer(learner.agent, learner.objectives["inverse"]), make_env(LIGHT, config.env)
    pixels = env.reset(seed=0)[0]

    def episode():
        player.start([7])
        return [player.act(np.arange(1), pixels[None])[0].item() for _ in range(4)]

    actions = episode()
    assert actions[0] == learner.agent.act(torch.from_numpy(pixels[None])).item() and len(set(actions)) == 4
    assert episode() == actions
    torch.testing.assert_close(learner.state_dict(), trained, rtol=0, atol=0)
