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
  simrl.agents.PPO:
    hidden: 128
    envs: 16
    rollout_steps: 64
    minibatches: 4
    whole_trajectories: false
    lr: 5e-4
    clip: 0.2
    entropy_weight: 0.01
  simrl.nn.NatureEncoder: {filters: [16, 32], kernels: [8, 4], strides: [4, 2], width: 128}
  simrl.objectives.DynamicBottleneck: {latent: 32, hidden: 128, most_features: 128, initial_std: 0.2, lr: 5e-4, batch_size: 64}
  simrl.objectives.ICM: {hidden: 128, lr: 5e-4, batch_size: 64}
  simrl.objectives.Disagreement: {hidden: 128, lr: 5e-4, batch_size: 64}
  simrl.objectives.RND: {hidden: 128, lr: 5e-4, batch_size: 64}
  simrl.objectives.CuriosityBottleneck: {latent: 32, hidden: 128, lr: 5e-4, batch_size: 64}
when_task:
  ALE/*:
    when:
      simrl.agents.PPO: {envs: 32, also: {frames: 10M, env: {render_size: 64}, warmup: {steps: 10k}}}
      simrl.bonuses.Surprise: {centre: true}
      simrl.objectives.DynamicBottleneck: {mute_action: true, lr: 1e-4, every: 2}
      # Stacks share three frames with their successors, noise included. A short run cannot learn to look past that.
      objectives.db.encoder: {newest_of: "${env.frame_stack}"}
  maze*:
    when:
      simrl.agents.PPO: {envs: 32, rollout_steps: 32, entropy_weight: 0.1, also: {env: {render_size: 14}, warmup: {steps: 4k}}}
      simrl.nn.NatureEncoder: {kernels: [2, 3], strides: [2, 2], width: 64}
      simrl.bonuses.Surprise: {centre: true}
      # Each method's best of four settings.
      simrl.objectives.DynamicBottleneck: {kl_weight: 10}
      simrl.objectives.RND: {lr: 2e-3}
      simrl.objectives.Disagreement: {lr: 1e-4}
