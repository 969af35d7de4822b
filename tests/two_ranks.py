"""What each of two ranks does for `test_ranks.py`, in the folder that is its argument."""

import os
import signal
import sys

import torch
from torch import distributed
from toys import LIGHT, debug_learner, jiggle, random_batch

from simrl.config import load_config
from simrl.errors import Interrupted
from simrl.experiment.fit import fit
from simrl.functional import across_ranks
from simrl.functional.ranks import average_in_place, own_rows
from simrl.nn import GaussianCode
from simrl.training.learner import Learner
from simrl.training.ranks import launched_by_fabric


def gradients(method, name):
    """Of one loss: averaged over the ranks' halves of a batch, and of the whole batch in this process alone."""
    torch.manual_seed(0)
    learner, config = debug_learner(method)
    objective = learner.objectives[name].double()
    jiggle(objective)
    inputs = [part.double() for part in objective.prepare(random_batch(learner, config))]
    weights = [weight for weight in objective.parameters() if weight.requires_grad]
    with across_ranks():
        ours = list(torch.autograd.grad(objective(*map(own_rows, inputs)), weights))
        average_in_place(ours)
    return ours, list(torch.autograd.grad(objective(*inputs), weights))


def train(method, run, settings, stop_at=None):
    learners, step = [], Learner.training_step

    def watched(learner, turn):
        step(learner, turn)
        learners[:] = [learner]
        if distributed.get_rank() == 1 and stop_at and learner.progress.updates >= stop_at:
            os.kill(os.getpid(), signal.SIGUSR1)

    Learner.training_step = watched
    try:
        fit(
            load_config(
                [method, "debug"], settings | {"task": LIGHT, "run_dir": run, "eval.every": 40, "eval.clips": False}
            )
        )
    finally:
        Learner.training_step = step
    distributed.barrier()
    return {key: value for key, value in learners[0].state_dict().items() if "_extra_state" not in key}


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    with launched_by_fabric() as flags:
        rank = distributed.get_rank()
        for method, budget, stop in (("sim", {"frames": 80}, 33), ("db", {"frames": 160, "agent.envs": 4}, 4)):
            torch.save(train(method, f"{method}-whole", flags | budget), f"{method}-whole-rank{rank}.pt")
            try:
                train(method, f"{method}-parts", flags | budget, stop)
            except Interrupted:
                distributed.barrier()
                train(method, f"{method}-parts", flags | budget)
            else:
                raise AssertionError("a signal to one rank must stop both")
        # A sample would be drawn apart for the half and for the whole.
        GaussianCode.sample = lambda code: code.mean + code.std
        for method, name in (("sim", "barlow"), ("db", "db"), ("curl", "curl"), ("sim-plus", "landmarks")):
            both = gradients(method, name)
            if rank == 0:
                torch.save(both, f"gradients-{name}.pt")
