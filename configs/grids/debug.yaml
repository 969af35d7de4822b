# Eight toy runs and their report, in a minute or two. They learn nothing.
methods: [rad, sim]
tasks: [cartpole-swingup, walker-walk]
seeds: [0, 1]
config: [debug]
settings:
  eval: {modes: [train, color_synth]}
jobs: 2
slurm: {time: 10, cpus_per_task: 1}
