name: sim
task: gym:Light-v0
noise: none
seed: 0
frames: 35
run_dir: /runs/2-sim
precision: '32'
device: cpu
ranks: 1
compile: false
overlap: false
overlay_images: dead_leaves
data_dir: null
video_dir: null
checkpoint_minutes: 10.0
checkpoint_frames: null
import_dirs: []
env:
  render_size: 8
  frame_stack: 2
  action_repeat: null
  camera: 0
  shadow_size: 0
  from_render: false
  class_path: null
  options: null
  grey: false
  workers: null
view:
  class_path: simrl.augment.RandomCrop
  size: 6
encoder:
  class_path: simrl.nn.Encoder
  filters:
  - 2
  strides:
  - 2
  per_frame: 0
  init: delta
  keypoints: false
agent:
  class_path: simrl.agents.SAC
  augment: null
  augment_actor: false
  trunk: 2
  hidden: 4
  layer_norm: false
  action_products: false
  batch_size: 8
  discount: 0.99
  n_step: 1
  critic_lr: 0.001
  actor_lr: 0.001
  temperature_lr: 0.0001
  initial_temperature: 0.1
  target_entropy: null
  actor_every: 2
  target_every: 2
  encoder_tau: 0.05
  critic_tau: 0.01
objectives:
  barlow:
    class_path: simrl.objectives.BarlowTwins
    augment:
      class_path: simrl.augment.RandomOverlay
      weight: 0.5
    projector:
    - 4
    - 4
    redundancy_weight: 0.0039
    lr: 0.001
    every: 2
    batch_size: 8
bonuses:
  progress:
    class_path: simrl.bonuses.LearningProgress
    objective: barlow
    weight: 0.1
    samples: null
    normalize: false
reward:
  extrinsic: 1.0
  clip: null
replay:
  capacity: 500000
  on_disk: false
  on_device: false
  keep: true
warmup:
  steps: 20
  burst: true
eval:
  modes:
  - train
  episodes: 1
  every: null
  clips: false
  workers: null
wandb:
  project: null
  entity: null
  offline: false
