# How sim-plus-extras learns cartpole-swingup without each of its parts.
methods:
  - ../ablations/no-restorer.yaml
  - ../ablations/no-barlow.yaml
  - ../ablations/lesser-critic.yaml
  - ../ablations/uniform-replay.yaml
  - ../ablations/longer-horizon.yaml
  - ../ablations/landmarks-alone.yaml
tasks: [cartpole-swingup]
seeds: [0, 1, 2]
settings:
  frames: 60k
  replay: {keep: false}
  eval: {modes: [train], episodes: 30}
jobs: 2
