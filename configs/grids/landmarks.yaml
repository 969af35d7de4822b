# What the landmarks add to the rest of sim-plus, in the synthetic modes.
methods: [../ablations/no-landmarks.yaml, sim-plus]
tasks: [cartpole-swingup]
seeds: [0, 1, 2]
config: [cpu]
settings:
  frames: 100k
  eval: {modes: [train, color_synth, video_synth], episodes: 30}
jobs: 2
