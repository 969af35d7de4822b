"""What lets a GPU run without waiting for the host, as far as a CPU can show it."""

import pytest
import torch
from toys import (
    DISCRETE_LIGHT,
    LIGHT,
    OFF_POLICY,
    QUICK,
    assert_same_run,
    columns,
    debug_learner,
    random_batch,
    sampler,
)

from simrl.data import FrameReplay
from simrl.runs import RunFolder
from simrl.training import experience


@pytest.mark.parametrize(
    ("method", "task"),
    [("sim-db", LIGHT), ("sada", DISCRETE_LIGHT), *((name, LIGHT) for name in ("curl", "soda", "pad", "sim-plus"))]
    + [(name, DISCRETE_LIGHT) for name in ("icm", "rnd", "disagreement")]
    + [("cb", LIGHT)],
)
def test_the_losses_compile_whole_and_give_the_same_values(method, task):
    torch.compiler.reset()
    graphs, results = [], []
    for compiled in (False, True):
        torch.manual_seed(0)
        learner, config = debug_learner(method, {"precision": "bf16"}, task)
        if compiled:
            learner.compile_losses(fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph.forward)
        if method in OFF_POLICY:
            learner.update(sampler(learner, config))
        else:
            rollout = random_batch(learner, config, 20)
            rollout["next", "done"] = rollout["next", "terminated"]
            learner.learn(rollout.update(learner.agent.explore(rollout["pixels"])).reshape(2, 10))
        results.append(learner.recent_metrics())
    assert len(graphs) >= len(learner.agent.compilable) + len(learner.objectives)
    assert results[1] == pytest.approx(results[0], rel=1e-5)


def test_overlap_chooses_each_action_one_update_sooner_and_resumes_exactly(simrl, monkeypatch):
    events, choose, sample = [], experience.choose_actions, FrameReplay.sample
    monkeypatch.setattr(experience, "choose_actions", lambda *a, **k: events.append("a") or choose(*a, **k))
    monkeypatch.setattr(FrameReplay, "sample", lambda replay, *a: events.append(len(replay)) or sample(replay, *a))
    command = ("fit", "--config", "sac", *QUICK, "--overlap", "--device=cpu")
    simrl(*command)
    assert events[19:27] == [20, "a", "a", 21, "a", 22, "a", 23]
    assert columns(RunFolder("run").metrics, "agent_steps", "updates")[-1] == ("40", "40")
    for frames in (25, 30, 40):
        simrl(*command, "--run_dir", "parts", "--frames", frames)
    assert_same_run("run", "parts")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_whole_gpu_path(simrl):
    said = simrl("fit", "--config", "sim", *QUICK, "--device=cuda", "--compile", "--overlap", "--replay.on_device")
    assert "on the GPU" in said and columns(RunFolder("run").metrics, "updates")[-1] == ("40",)
