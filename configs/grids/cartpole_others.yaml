# One seed of each SAC preset that cartpole.yaml leaves out. Run `simrl data dmcgb` first.
methods: [sac, drq, curl, pad, svea-overlay, sada, simgrl, sac-db, sim-db]
tasks: [cartpole-swingup]
seeds: [0]
config: [cpu]
settings:
  frames: 100k
  replay: {keep: false}
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
jobs: 2
