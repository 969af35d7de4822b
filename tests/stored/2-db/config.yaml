name: db
task: gym:Light-v0
noise: none
seed: 0
frames: 56
run_dir: /runs/2-db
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
view: null
encoder:
  class_path: simrl.nn.NatureEncoder
  filters:
  - 2
  kernels:
  - 4
  strides:
  - 4
  width: 4
  init: unit_norm
  newest_of: 1
  clip: null
agent:
  class_path: simrl.agents.PPO
  hidden: 4
  envs: 2
  rollout_steps: 7
  epochs: 2
  minibatches: 2
  whole_trajectories: true
  episodic: false
  lr: 0.0001
  clip: 0.1
  discount: 0.99
  gae_lambda: 0.95
  entropy_weight: 0.001
objectives:
  db:
    class_path: simrl.objectives.DynamicBottleneck
    encoder:
      class_path: simrl.nn.NatureEncoder
      filters:
      - 2
      kernels:
      - 4
      strides:
      - 4
      width: 4
      init: glorot
      newest_of: 1
      clip: null
    kl_weight: 0.1
    prediction_weight: 0.1
    nce_weight: 0.01
    latent: 2
    hidden: 4
    most_features: 16
    momentum: 0.001
    bonus: sqrt_kl
    initial_std: 1.3133
    project_sample: false
    mute_action: false
    lr: 0.0001
    every: 1
    batch_size: 8
bonuses:
  db:
    class_path: simrl.bonuses.Surprise
    objective: db
    weight: 1.0
    normalize: true
    discount: 0.99
    centre: false
reward:
  extrinsic: 0.0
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
