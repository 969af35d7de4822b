# An overlay for any method: small enough to learn cartpole-swingup on two cores in minutes.
frames: 100k
env: {render_size: 48, shadow_size: 512}
warmup: {steps: 500}
when:
  simrl.nn.Encoder: {filters: [16, 32, 32], strides: [2, 2, 2], init: orthogonal}
  simrl.agents.SAC: {trunk: 50, hidden: 256, layer_norm: true, n_step: 3, batch_size: 96}
  simrl.augment.RandomCrop: {size: 48, also: {env: {render_size: 52}}}
  simrl.augment.RandomShift: {distance: 2}
  simrl.objectives.BarlowTwins: {projector: [256, 256, 256], lr: 1e-4, batch_size: 48}
  simrl.bonuses.LearningProgress: {samples: 16}
  simrl.nn.FeatureStackEncoder: {filters: [8, 32, 32], strides: [2, 2, 2], init: orthogonal, per_frame: 1}
  simrl.augment.MovingOverlay: {speed: 3}
  simrl.objectives.CURL: {lr: 3e-4, batch_size: 64}
  simrl.objectives.SODA: {batch_size: 64}
  simrl.objectives.InverseDynamics: {own_layers: 1, trunk: 50, hidden: 256, lr: 3e-4, batch_size: 64}
