# Whether landmarks speed learning with new seeds, on the two tasks where they did with seed 0.
methods: [../ablations/sim-averaged.yaml, ../ablations/landmarks-alone.yaml]
tasks: [ball_in_cup-catch, walker-stand]
seeds: [1, 2]
settings:
  frames: 48k
  replay: {keep: false}
  eval: {modes: [train], episodes: 30}
jobs: 2
