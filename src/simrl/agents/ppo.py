"""Proximal Policy Optimization (Schulman et al., 2017), with the Dynamic Bottleneck paper's settings as defaults."""

from collections.abc import Iterator, Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents.base import Actions, OnPolicyAgent, Trainable
from simrl.augment.geometric import centre_crop
from simrl.bounds import Count, Fraction, NonNegative, Positive
from simrl.errors import UserError
from simrl.functional import clipped_surrogate, float_pixels, network_pixels
from simrl.functional.ranks import joined, share
from simrl.nn import PolicyAndValue


class PPO(OnPolicyAgent):
    """L = clipped_surrogate + ½ mean (V − y)² − c · entropy, on one network for the policy and the value.

    In evaluation it takes the mean of a continuous policy, and samples a discrete one, whose likeliest action
    can repeat for ever.

    Args:
        encoder: from (B, *input_shape) pixels in 0–255 to (B, features).
        features: the size of the encoder's output.
        input_shape: (C, H, W) after `view`. To act, larger frames are cropped at the centre.
        actions: the action space.
        view: a weak augmentation of the minibatches.
        hidden: the width of the two layers after the encoder.
        envs: the environments that step together.
        rollout_steps: the steps of each in a rollout.
        epochs: the passes over a rollout.
        minibatches: the updates in a pass.
        whole_trajectories: a minibatch is all the steps of some environments, not steps drawn from all of them.
        episodic: whether an episode's end also ends its return. If not, dying leads on to the next episode's value.
        clip: ε of the surrogate.
        gae_lambda: λ of the advantages.
        entropy_weight: c.
    """

    compilable = ("loss",)

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        input_shape: Sequence[int],
        actions: Actions,
        view: nn.Module | None = None,
        hidden: Count = 512,
        envs: Count = 128,
        rollout_steps: Count = 128,
        epochs: Count = 3,
        minibatches: Count = 8,
        whole_trajectories: bool = True,
        episodic: bool = True,
        lr: NonNegative = 1e-4,
        clip: Positive = 0.1,
        discount: Fraction = 0.99,
        gae_lambda: Fraction = 0.95,
        entropy_weight: NonNegative = 0.001,
    ) -> None:
        super().__init__()
        if envs * rollout_steps < 2 * minibatches:
            raise UserError(f"A rollout of {envs} × {rollout_steps} steps is too short for {minibatches} minibatches.")
        self.encoder, self.view = encoder, nn.Identity() if view is None else view
        self.heads = PolicyAndValue(features, actions.size, actions.discrete, hidden)
        self.image_size, self.actions = input_shape[1:], actions
        self.envs, self.rollout_steps, self.epochs, self.minibatches = envs, rollout_steps, epochs, minibatches
        self.whole_trajectories, self.episodic = whole_trajectories, episodic
        self.lr, self.clip, self.entropy_weight = lr, clip, entropy_weight
        self.discount, self.gae_lambda = discount, gae_lambda
        self._entropy = torch.zeros(())

    @torch.no_grad()
    def act(self, pixels: Tensor, explore: bool = False) -> Tensor:
        return self.explore(pixels)["action"] if explore or self.actions.discrete else self.likeliest(pixels)

    @torch.no_grad()
    def likeliest(self, pixels: Tensor) -> Tensor:
        return self.heads(self._features(pixels))[0].mode.clamp(-1, 1)

    @torch.no_grad()
    def explore(self, pixels: Tensor) -> dict[str, Tensor]:
        policy, value = self.heads(self._features(pixels))
        drawn = policy.sample()
        return {"action": drawn.clamp(-1, 1), "drawn": drawn, "log_prob": policy.log_prob(drawn), "value": value}

    def trainables(self) -> dict[str, Trainable]:
        return {"ppo": Trainable([*self.encoder.parameters(), *self.heads.parameters()], self.lr)}

    @torch.no_grad()
    def appraise(self, rollout: TensorDictBase) -> dict[str, Tensor]:
        """Aₜ = Σₖ (γλ)ᵏ δₜ₊ₖ with δₜ = rₜ + γ V(oₜ₊₁) − V(oₜ), normalised over the rollout, and y = A + V."""
        # Here, because it imports all of TorchRL and so MuJoCo, which must wait until a renderer is chosen.
        from torchrl.objectives.value.functional import generalized_advantage_estimate

        after, value = rollout["next"], rollout["value"]
        done, terminated = (after[flag] & self.episodic for flag in ("done", "terminated"))
        unseen = done[..., 0] & ~terminated[..., 0]
        unseen[:, -1] = True
        next_value = value.roll(-1, 1)
        finals = after["pixels"][unseen].split(self.envs)
        next_value[unseen] = torch.cat([self.heads(self._features(pixels))[1] for pixels in finals])
        advantage, target = generalized_advantage_estimate(
            self.discount, self.gae_lambda, value[..., None], next_value[..., None], after["reward"], done, terminated
        )
        everyones = joined(advantage)
        advantage = (advantage - everyones.mean()) / (everyones.std(correction=0) + 1e-7)
        return {"advantage": advantage[..., 0], "value_target": target[..., 0]}

    def epoch(self) -> Sequence[Tensor]:
        envs = share(self.envs)
        steps = envs * self.rollout_steps
        if self.whole_trajectories:
            order = torch.arange(steps).view(envs, -1)[torch.randperm(envs)].flatten()
        else:
            order = torch.randperm(steps)
        return order.tensor_split(self.minibatches)

    def losses(self, batch: TensorDictBase, update: int) -> Iterator[tuple[str, Tensor]]:
        targets = (batch[key] for key in ("drawn", "log_prob", "advantage", "value_target"))
        loss, entropy = self.loss(self.view(batch["pixels"]), *targets)
        self._entropy = entropy.detach().clone()
        yield "ppo", loss

    def loss(
        self, pixels: Tensor, drawn: Tensor, log_prob: Tensor, advantage: Tensor, target: Tensor
    ) -> tuple[Tensor, Tensor]:
        """L, and the policy's mean entropy, for (B, C, H, W) pixels, (B, A) actions and (B,) of the rest."""
        policy, value = self.heads(self.encoder(network_pixels(pixels)))
        surrogate = clipped_surrogate(policy.log_prob(drawn), log_prob, advantage, self.clip)
        entropy = policy.entropy().mean()
        return surrogate + (value - target).square().mean() / 2 - self.entropy_weight * entropy, entropy

    def diagnostics(self) -> dict[str, Tensor]:
        return {"entropy": self._entropy}

    def _features(self, pixels: Tensor) -> Tensor:
        return self.encoder(float_pixels(centre_crop(pixels, *self.image_size)))
