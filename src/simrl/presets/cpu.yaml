# An overlay for any method: small enough to learn cartpole-swingup on two cores in minutes.
frames: 100k
env: {render_size: 48, shadow_size: 256}
warmup: {steps: 500}
when:
  simrl.nn.Encoder: {filters: [16, 32, 32], strides: [2, 2], init: orthogonal, keypoints: true}
  simrl.agents.SAC:
    trunk: 50
    hidden: 256
    layer_norm: true
    action_products: true
    initial_temperature: 0.05
    # Values have few updates to spread in, so the horizon is shorter and the targets move faster.
    n_step: 3
    discount: 0.98
    critic_tau: 0.03
  simrl.augment.RandomCrop: {size: 48, also: {env: {render_size: 52}}}
  simrl.augment.RandomShift: {distance: 2}
  simrl.objectives.BarlowTwins: {projector: [256, 256, 256], lr: 1e-4, batch_size: 32}
  simrl.bonuses.LearningProgress: {samples: 16}
  simrl.nn.FeatureStackEncoder: {filters: [8, 32, 32], strides: [2, 2], init: orthogonal, keypoints: true, per_frame: 1}
  simrl.augment.MovingOverlay: {speed: 3}
  simrl.objectives.CURL: {lr: 1e-4, batch_size: 32}
  simrl.objectives.SODA: {lr: 1e-4, batch_size: 64}
  simrl.objectives.InverseDynamics: {own_layers: 1, trunk: 50, hidden: 256, lr: 1e-4, batch_size: 32}
