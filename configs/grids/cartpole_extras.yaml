# How sim-plus generalizes with three more settings. Run `simrl data dmcgb` first.
methods: [../ablations/sim-plus-extras.yaml]
tasks: [cartpole-swingup]
seeds: [0, 1, 2]
settings:
  frames: 100k
  replay: {keep: false}
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
jobs: 2
