"""The papers' equations, read literally in float64. Weights are dicts of tensors; nothing here calls simrl."""

import torch
import torch.nn.functional as F
from torch.distributions import Normal, TanhTransform


def weights_of(module):
    return {name: p.detach().double().contiguous().clone().requires_grad_() for name, p in module.named_parameters()}


def under(weights, prefix):
    return {name.removeprefix(f"{prefix}."): w for name, w in weights.items() if name.startswith(f"{prefix}.")}


def encoder(weights, pixels, per_frame=0):
    def layer(index, x):
        x = x.relu() if index else x
        return F.conv2d(x, weights[f"layers.{index}.weight"], weights[f"layers.{index}.bias"], 1 if index else 2)

    maps = (pixels.double() / 255).split(3, 1)
    for index in range(per_frame):
        maps = [layer(index, frame) for frame in maps]
    maps = torch.cat(maps, 1)
    for index in range(per_frame, len(weights) // 2):
        maps = layer(index, maps)
    return maps.permute(0, 2, 3, 1).flatten(1)


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)


def standardise(weights, name, x, dim):
    unit = (x - x.mean(dim, keepdim=True)) / (x.var(dim, correction=0, keepdim=True) + 1e-5).sqrt()
    return unit * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def trunk(weights, features):
    return standardise(weights, "norm", linear(weights, "linear", features), 1).tanh()


def head(weights, x):
    return linear(weights, "4", linear(weights, "2", linear(weights, "0", x).relu()).relu())


def projector(weights, x):
    hidden_layers = len(under(weights, "norms")) // 2
    for index in range(hidden_layers):
        x = standardise(weights, f"norms.{index}", linear(weights, f"linears.{index}", x), 0).relu()
    return linear(weights, f"linears.{hidden_layers}", x)


def policy(weights, features, noise):
    mean, raw = head(under(weights, "head"), trunk(under(weights, "trunk"), features)).chunk(2, 1)
    gaussian = Normal(mean, (-10 + 6 * (raw.tanh() + 1)).exp())
    drawn = gaussian.loc + gaussian.scale * noise.double()
    return drawn.tanh(), (gaussian.log_prob(drawn) - TanhTransform().log_abs_det_jacobian(drawn, None)).sum(1)


def q_values(weights, features, action):
    joint = torch.cat([trunk(under(weights, "trunk"), features), action.double()], 1)
    return [head(under(weights, f"heads.{index}"), joint)[:, 0] for index in range(2)]


def barlow(first, second, weight=3.9e-3):
    first, second = first - first.mean(0), second - second.mean(0)
    lengths = first.square().sum(0).sqrt()[:, None] * second.square().sum(0).sqrt()[None]
    correlation = torch.einsum("bi,bj->ij", first, second) / lengths
    on_diagonal = torch.eye(len(correlation), dtype=torch.bool)
    return (1 - correlation[on_diagonal]).square().sum() + weight * correlation[~on_diagonal].square().sum()


def td_target(agent, reward, terminated, next_pixels, noise, per_frame=0):
    action, log_prob = policy(under(agent, "actor"), encoder(under(agent, "encoder"), next_pixels, per_frame), noise)
    features = encoder(under(agent, "target_encoder"), next_pixels, per_frame)
    value = torch.min(*q_values(under(agent, "target_critic"), features, action))
    return (reward.double() + 0.99 * ~terminated * (value - agent["log_temperature"].exp() * log_prob)).detach()


def critic_loss(agent, features, action, target):
    return sum(F.mse_loss(q, target) for q in q_values(under(agent, "critic"), features, action))


def actor_loss(agent, seen, valued, noise):
    action, log_prob = policy(under(agent, "actor"), seen.detach(), noise)
    value = torch.min(*q_values(under(agent, "critic"), valued.detach(), action))
    return (agent["log_temperature"].exp().detach() * log_prob - value).mean(), log_prob.detach()
