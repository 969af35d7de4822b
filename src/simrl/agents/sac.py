"""Soft Actor-Critic (Haarnoja et al., 2018) from pixels, with DMC-GB's settings as its defaults."""

import math
from collections.abc import Iterator, Sequence

import torch
from tensordict import TensorDictBase
from torch import Tensor, nn

from simrl.agents.base import Actions, Agent, Trainable
from simrl.augment.geometric import centre_crop
from simrl.bounds import AtLeastTwo, Count, Fraction, NonNegative, Positive
from simrl.errors import UserError
from simrl.functional import float_pixels, n_step_target
from simrl.nn import ActionValueCritic, CategoricalActor, DiscreteCritic, GaussianActor, frozen_copy, move_towards


class SAC(Agent):
    """SAC on a shared encoder that only the critic's loss trains. An update runs the encoder three times.

    With `augment` it is SVEA (Hansen et al., 2021), and with `augment_actor` too it is SADA (Almuzairee et al., 2024).
    Both run the encoder a fourth time.

    Args:
        encoder: from (B, *input_shape) pixels in 0–255 to (B, features).
        features: the size of the encoder's output.
        input_shape: (C, H, W) after `view`. To act, larger frames are cropped at the centre.
        actions: the action space.
        view: the weak augmentation, drawn apart for the observation and the next one.
        augment: a strong augmentation of the weak view. Half of the critic's loss is taken on it; no target sees it.
        augment_actor: half of the actor's loss is on actions chosen from that view, and valued on the clean one.
        trunk: the width of the actor's and of the critic's first layer.
        hidden: the width of the heads.
        layer_norm: whether the heads normalise their hidden layers.
        action_products: whether the critic also multiplies its trunk by the action, if that is continuous.
        average_critics: whether the target and the actor take the mean of Q₁ and Q₂, not the lesser.
        detach_encoder: whether the critic leaves the encoder to the objectives. Targets then use the online encoder.
        policy_tau: if given, it acts without exploring by a moving average of the encoder and the actor, at this rate.
        n_step: the steps of reward in a target.
        target_entropy: by default −A for continuous actions, and ½ log A for discrete ones.
        encoder_tau: the Polyak rate of the target encoder and trunk.
        critic_tau: the Polyak rate of the target Q heads.
    """

    compilable = ("encode", "target", "critic_loss", "actor_loss", "temperature_loss")

    def __init__(
        self,
        encoder: nn.Module,
        features: int,
        input_shape: Sequence[int],
        actions: Actions,
        view: nn.Module | None = None,
        augment: nn.Module | None = None,
        augment_actor: bool = False,
        trunk: Count = 100,
        hidden: Count = 1024,
        layer_norm: bool = False,
        action_products: bool = False,
        batch_size: AtLeastTwo = 128,
        discount: Fraction = 0.99,
        n_step: Count = 1,
        critic_lr: NonNegative = 1e-3,
        actor_lr: NonNegative = 1e-3,
        temperature_lr: NonNegative = 1e-4,
        initial_temperature: Positive = 0.1,
        target_entropy: float | None = None,
        actor_every: Count = 2,
        target_every: Count = 2,
        encoder_tau: Fraction = 0.05,
        critic_tau: Fraction = 0.01,
        average_critics: bool = False,
        detach_encoder: bool = False,
        policy_tau: Fraction | None = None,
    ) -> None:
        super().__init__()
        self.encoder, self.view = encoder, nn.Identity() if view is None else view
        if augment_actor and augment is None:
            raise UserError("agent.augment_actor needs an agent.augment.")
        self.augment, self.augment_actor = augment, augment_actor
        sizes = (features, actions.size, trunk, hidden, layer_norm)
        self.actor = CategoricalActor(*sizes) if actions.discrete else GaussianActor(*sizes)
        self.critic = DiscreteCritic(*sizes) if actions.discrete else ActionValueCritic(*sizes, action_products)
        self.target_encoder, self.target_critic = frozen_copy(encoder), frozen_copy(self.critic)
        self.policy_tau = policy_tau
        if policy_tau:
            self.average_encoder, self.average_actor = frozen_copy(encoder), frozen_copy(self.actor)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(initial_temperature)))
        if target_entropy is None:
            target_entropy = math.log(actions.size) / 2 if actions.discrete else -actions.size
        self.image_size, self.actions, self.target_entropy = input_shape[1:], actions, target_entropy
        self.batch_size, self.discount, self.n_step = batch_size, discount, n_step
        self.critic_lr, self.actor_lr, self.temperature_lr = critic_lr, actor_lr, temperature_lr
        self.actor_every, self.target_every = actor_every, target_every
        self.encoder_tau, self.critic_tau = encoder_tau, critic_tau
        self.average_critics, self.detach_encoder = average_critics, detach_encoder

    @property
    def temperature(self) -> Tensor:
        """α, without gradients."""
        return self.log_temperature.detach().exp()

    @torch.no_grad()
    def act(self, pixels: Tensor, explore: bool = False) -> Tensor:
        encoder, actor = self.encoder, self.actor
        if self.policy_tau and not explore:
            encoder, actor = self.average_encoder.eval(), self.average_actor
        return actor.act(encoder(float_pixels(centre_crop(pixels, *self.image_size))), explore)

    def trainables(self) -> dict[str, Trainable]:
        encoder = [] if self.detach_encoder else self.encoder.parameters()
        return {
            "critic": Trainable([*encoder, *self.critic.parameters()], self.critic_lr),
            "actor": Trainable([*self.actor.parameters()], self.actor_lr),
            "temperature": Trainable([self.log_temperature], self.temperature_lr, betas=(0.5, 0.999)),
        }

    def prepare(self, batch: TensorDictBase) -> TensorDictBase:
        """Draws the weak views, and encodes the observation once for the bonuses, the critic and the actor."""
        batch = batch.copy()
        for key in ("pixels", ("next", "pixels")):
            batch[key] = float_pixels(self.view(batch[key]))
        batch["encoder_features"] = self.encode(batch["pixels"])
        return batch

    def encode(self, pixels: Tensor) -> Tensor:
        """The (B, features) of a view that the critic's loss is taken on."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.detach_encoder):
            return self.encoder(pixels)

    def losses(self, batch: TensorDictBase, update: int) -> Iterator[tuple[str, Tensor]]:
        views = [batch["encoder_features"]]
        if self.augment is not None:
            views.append(self.encode(self.augment(batch["pixels"])))
        yield "critic", self.critic_loss(views, batch["action"], self.target(batch))
        if update % self.actor_every == 0:
            loss, log_prob = self.actor_loss([view.detach() for view in (views if self.augment_actor else views[:1])])
            yield "actor", loss
            yield "temperature", self.temperature_loss(log_prob)
        if self.policy_tau:
            move_towards(self.average_encoder, self.encoder, self.policy_tau)
            move_towards(self.average_actor, self.actor, self.policy_tau)
        if update % self.target_every == 0:
            move_towards(self.target_encoder, self.encoder, self.encoder_tau)
            for name, target in self.target_critic.named_children():
                rate = self.encoder_tau if name == "trunk" else self.critic_tau
                move_towards(target, self.critic.get_submodule(name), rate)

    @torch.no_grad()
    def target(self, batch: TensorDictBase) -> Tensor:
        """(B,) y = Σₖ γᵏ rₖ + γⁿ [min Q̄(o′, a′) − α log π(a′ | o′)], with a′ from the online encoder and actor."""
        after = batch["next"]
        features = self.encoder(after["pixels"])
        action, log_prob = self.actor(features)
        if not self.detach_encoder:
            features = self.target_encoder(after["pixels"])
        soft_value = self._value(self.target_critic, features, action) - self.temperature * log_prob
        return n_step_target(after["reward"], batch["steps"], after["terminated"][:, 0], soft_value, self.discount)

    def critic_loss(self, views: Sequence[Tensor], action: Tensor, target: Tensor) -> Tensor:
        """Σᵢ mean (Qᵢ(o, a) − y)², where the mean also runs over the (B, features) `views` of o."""
        values = torch.stack([self.critic(features, action) for features in views])
        return (values - target).square().mean((0, 2)).sum()

    def actor_loss(self, views: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """mean [α log π(a | õ) − min Q(o, a)] with a ~ π(õ), for each õ of `views` and the first as o; and log π."""
        action, log_prob = self.actor(torch.cat([*views]))
        value = self._value(self.critic, views[0].repeat(len(views), 1), action)
        return (self.temperature * log_prob - value).mean(), log_prob

    def temperature_loss(self, log_prob: Tensor) -> Tensor:
        """mean α (−log π − target entropy)."""
        return self.log_temperature.exp() * (-log_prob.detach().mean() - self.target_entropy)

    def diagnostics(self) -> dict[str, Tensor]:
        return {"temperature": self.temperature}

    def _value(self, critic: ActionValueCritic | DiscreteCritic, features: Tensor, action: Tensor) -> Tensor:
        """What the equations above write as min Q."""
        return critic(features, action).mean(0) if self.average_critics else critic.pessimistic(features, action)
