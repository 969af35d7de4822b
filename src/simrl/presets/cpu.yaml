# An overlay for any method: small enough to learn cartpole-swingup on two cores in minutes.
frames: 100k
env: {render_size: 48, shadow_size: 256}
warmup: {steps: 500}
when:
  simrl.nn.Encoder: {filters: [16, 32, 32], strides: [2, 2, 2], init: orthogonal}
  simrl.agents.SAC:
    hidden: 256
    layer_norm: true
    batch_size: 96
    # Values have few updates to spread in, so they look less far ahead and their targets move faster.
    n_step: 3
    discount: 0.98
    critic_tau: 0.02
    critic_lr: 5e-4
  simrl.augment.RandomCrop: {size: 48, also: {env: {render_size: 52}}}
  simrl.augment.RandomShift: {distance: 2}
  simrl.objectives.BarlowTwins: {projector: [256, 256, 256], lr: 1e-4, batch_size: 48}
  simrl.bonuses.LearningProgress: {samples: 16}
  simrl.nn.FeatureStackEncoder: {filters: [8, 32, 32], strides: [2, 2, 2], init: orthogonal, per_frame: 1}
  simrl.augment.MovingOverlay: {speed: 3}
  simrl.objectives.CURL: {lr: 1e-4, batch_size: 48}
  simrl.objectives.SODA: {lr: 1e-4, batch_size: 96}
  simrl.objectives.InverseDynamics: {own_layers: 1, hidden: 256, lr: 1e-4, batch_size: 48}
