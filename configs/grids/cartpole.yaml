# How well SIM, sim-plus and their nearest baselines generalize, at a size for a CPU. Run `simrl data dmcgb` first.
methods: [sim-plus, sim, sim-no-reward, rad, soda, svea]
tasks: [cartpole-swingup]
seeds: [0, 1, 2]
config: [cpu]
settings:
  frames: 100k
  replay: {keep: false}
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
jobs: 2
