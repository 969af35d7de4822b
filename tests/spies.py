"""Watches a real update, without changing it."""

from collections import defaultdict

import torch
from torch.overrides import TorchFunctionMode


def outputs_of(module):
    """The list that each output of `module` is added to."""
    seen = []
    module.register_forward_hook(lambda _, inputs, output: seen.append(output.detach().clone()))
    return seen


def inputs_of(module):
    seen = []
    module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].detach().clone()))
    return seen


def gradients_of(learner):
    """For each loss's name, the list of {parameter: gradient} at each of its steps."""
    seen = defaultdict(list)
    for name, adam in learner.adams.items():
        adam.register_step_pre_hook(
            lambda *_, name=name: seen[name].append(
                {p: p.grad.clone() for p in learner.parameters() if p.grad is not None}
            )
        )
    return seen


class Noise(TorchFunctionMode):
    """Collects the policy's standard normal draws."""

    def __init__(self):
        super().__init__()
        self.draws = []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        if function is torch.randn_like:
            self.draws.append(result)
        return result
