"""What lets a GPU run without waiting for the host."""

from contextlib import contextmanager

import pytest
import torch
from toys import (
    DISCRETE_LIGHT,
    LIGHT,
    OFF_POLICY,
    QUICK,
    Unruly,
    assert_same_run,
    columns,
    debug_learner,
    random_batch,
    sampler,
)

from simrl.agents import SAC
from simrl.cuda_graphs import is_capturable
from simrl.data import FrameReplay
from simrl.runs import RunFolder, read_rows

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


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
    events, act, sample = [], SAC.act, FrameReplay.sample
    monkeypatch.setattr(SAC, "act", lambda *a, **k: events.append("a") or act(*a, **k))
    monkeypatch.setattr(FrameReplay, "sample", lambda replay, *a: events.append(len(replay)) or sample(replay, *a))
    command = ("fit", "--config", "sac", *QUICK, "--overlap", "--device=cpu")
    simrl(*command)
    assert events[19:27] == [20, "a", "a", 21, "a", 22, "a", 23]
    assert columns(RunFolder("run").metrics, "agent_steps", "updates")[-1] == ("40", "40")
    for frames in (25, 30, 40):
        simrl(*command, "--run_dir", "parts", "--frames", frames)
    assert_same_run("run", "parts")


@pytest.mark.parametrize("method", OFF_POLICY)
def test_every_sac_preset_can_be_captured(method):
    assert is_capturable(debug_learner(method)[0])


def test_a_users_own_part_is_captured_only_if_it_says_so():
    learner, _ = debug_learner("svea")
    learner.agent.augment = Unruly()
    assert not is_capturable(learner)
    learner.agent.augment.capturable = True
    assert is_capturable(learner)


@NEEDS_GPU
@pytest.mark.parametrize(("method", "task"), [*((name, LIGHT) for name in OFF_POLICY), ("sim", DISCRETE_LIGHT)])
def test_cuda_graphs_learn_what_single_launches_do_and_resume(simrl, method, task):
    command = ("fit", "--config", method, *QUICK, "--task", task, "--device=cuda", "--precision=32")
    with deterministic_kernels():
        assert "under CUDA graphs" not in simrl(*command, "--cuda_graphs=false")
        for frames in (30, 40):
            assert "under CUDA graphs" in simrl(*command, "--run_dir", "graphed", "--frames", frames)
    assert_same_run("run", "graphed", tolerance=1e-4)
    ours, theirs = (read_rows(RunFolder(run).metrics)[-1] for run in ("run", "graphed"))
    for name in (name for name in ours if name.startswith(("loss/", "bonus/"))):
        assert float(ours[name]) == pytest.approx(float(theirs[name]), rel=1e-3, abs=1e-5)


@contextmanager
def deterministic_kernels():
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


@NEEDS_GPU
def test_the_whole_gpu_path(simrl):
    said = simrl("fit", "--config", "sim", *QUICK, "--device=cuda", "--compile", "--overlap", "--replay.on_device")
    assert "on the GPU" in said and columns(RunFolder("run").metrics, "updates")[-1] == ("40",)
