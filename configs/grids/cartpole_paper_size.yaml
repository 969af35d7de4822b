# One run of SIM at the paper's size, for 100k frames: 2 to 4 hours of two cores with bf16, and about 9 without.
# Run `simrl data dmcgb` first.
methods: [sim]
tasks: [cartpole-swingup]
seeds: [0]
settings:
  frames: 100k
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
