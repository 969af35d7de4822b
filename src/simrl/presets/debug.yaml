# An overlay for any method: runs every part in seconds, and learns nothing.
frames: 1200
env: {render_size: 24, shadow_size: 0}
warmup: {steps: 20}
eval: {episodes: 1}
when:
  simrl.nn.Encoder: {filters: [8, 8, 8], strides: [2]}
  simrl.agents.SAC: {trunk: 16, hidden: 32, batch_size: 8}
  simrl.augment.RandomCrop: {size: 24, also: {env: {render_size: 28}}}
  simrl.augment.RandomShift: {distance: 2}
  simrl.objectives.BarlowTwins: {projector: [32, 32, 32], batch_size: 8}
  simrl.nn.FeatureStackEncoder: {filters: [4, 8, 8], strides: [2], per_frame: 1}
  simrl.augment.MovingOverlay: {speed: 2}
  simrl.objectives.CURL: {batch_size: 8}
  simrl.objectives.SODA: {width: 16, batch_size: 8}
  simrl.objectives.InverseDynamics: {own_layers: 1, trunk: 16, hidden: 32, batch_size: 8, test_time_batch: 4}
  simrl.nn.LandmarkEncoder: {cells: 6, filters: [8, 8]}
  simrl.objectives.LandmarkDiscovery: {batch_size: 4}
  simrl.objectives.Restoration: {widths: [8, 8], batch_size: 4}
  simrl.agents.PPO: {hidden: 16, envs: 2, rollout_steps: 10, epochs: 2, minibatches: 2}
  simrl.nn.NatureEncoder: {filters: [8, 8], kernels: [4, 3], strides: [4, 1], width: 16}
  simrl.objectives.DynamicBottleneck: {latent: 8, hidden: 16, most_features: 16, batch_size: 8}
  simrl.objectives.ICM: {hidden: 16, batch_size: 8}
  simrl.objectives.Disagreement: {hidden: 16, batch_size: 8}
  simrl.objectives.RND: {hidden: 16, batch_size: 8}
  simrl.objectives.CuriosityBottleneck: {latent: 8, hidden: 16, batch_size: 8}
