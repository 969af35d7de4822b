# SIM on walker-stand with actions that last twice as long. Run `simrl data dmcgb` first.
methods: [sim]
tasks: [walker-stand]
seeds: [0, 1, 2]
config: [cpu, ../budgets/long_actions.yaml]
settings:
  eval: {modes: [train, color_hard, video_easy, video_hard], episodes: 30}
