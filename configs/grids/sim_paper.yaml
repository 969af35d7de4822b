# Tables 2 to 4 and figures 4 and 5 of the SIM paper. Run `simrl data dmcgb` first.
# The paper's overlays are Places365 images: add --overlay_images PATH/places365_standard/train.
methods: [sac, curl, rad, drq, pad, soda, sim-no-reward, sim]
tasks: [walker-walk, walker-stand, cartpole-swingup, ball_in_cup-catch, finger-spin]
seeds: [0, 1, 2, 3, 4]
settings:
  # 200 replays of 15 GB are not worth keeping.
  replay: {keep: false}
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 100, every: 200k}
slurm: {gpus_per_node: 1, cpus_per_task: 8, mem: 32G, time: 1440}
