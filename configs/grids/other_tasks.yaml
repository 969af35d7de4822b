# SIM and sim-plus on the paper's other four tasks, at a size for a CPU. Run `simrl data dmcgb` first.
methods: [sim, sim-plus]
tasks: [walker-walk, finger-spin, walker-stand, ball_in_cup-catch]
seeds: [0]
config: [cpu, ../budgets/25k_steps.yaml]
settings:
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
jobs: 2
