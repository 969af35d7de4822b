# sim-plus with three more settings, on the paper's other four tasks. Run `simrl data dmcgb` first.
methods: [../ablations/sim-plus-extras.yaml]
tasks: [walker-walk, finger-spin, walker-stand, ball_in_cup-catch]
seeds: [0]
config: [../budgets/25k_steps.yaml]
settings:
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
jobs: 2
