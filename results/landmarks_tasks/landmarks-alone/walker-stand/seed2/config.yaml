name: landmarks-alone
task: walker-stand
noise: none
seed: 2
frames: 48000
precision: auto
device: auto
ranks: 1
compile: false
overlap: false
overlay_images: dead_leaves
checkpoint_minutes: 10.0
checkpoint_frames: null
env: {render_size: 48, frame_stack: 3, action_repeat: null, camera: 0, shadow_size: 256,
  from_render: false, class_path: null, options: null, grey: false, workers: null}
view: null
encoder:
  class_path: simrl.nn.LandmarkEncoder
  landmarks: 8
  cells: 12
  filters: [16, 16, 16, 16]
agent: {class_path: simrl.agents.SAC, augment: null, augment_actor: false, trunk: 50,
  hidden: 256, layer_norm: true, action_products: true, batch_size: 128, discount: 0.98,
  n_step: 3, critic_lr: 0.001, actor_lr: 0.001, temperature_lr: 0.0001, initial_temperature: 0.05,
  target_entropy: null, actor_every: 2, target_every: 2, encoder_tau: 0.05, critic_tau: 0.03,
  average_critics: false, detach_encoder: true, policy_tau: 0.01}
objectives:
  barlow:
    class_path: simrl.objectives.BarlowTwins
    augment: {class_path: simrl.augment.RandomOverlay, weight: 0.5}
    projector: [256, 256, 256]
    redundancy_weight: 0.0039
    lr: 0.0001
    every: 2
    batch_size: 32
  landmarks: {class_path: simrl.objectives.LandmarkDiscovery, reach: 0.15, equivariance_weight: 3.0,
    degrees: 150.0, points: 96, lr: 0.003, every: 1, batch_size: 16}
bonuses:
  progress: {class_path: simrl.bonuses.LearningProgress, objective: barlow, weight: 0.1,
    samples: 16, normalize: false}
reward: {extrinsic: 1.0, clip: null}
replay: {capacity: 500000, on_disk: false, on_device: false, keep: false, favour_recent: false}
warmup: {steps: 500, burst: true}
eval:
  modes: [train]
  episodes: 30
  every: null
  clips: true
  workers: null
wandb: {project: null, entity: null, offline: false}
