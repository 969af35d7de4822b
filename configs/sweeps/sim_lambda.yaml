# SIM's λ, the weight of the Barlow Twins loss's redundancy term.
#   wandb sweep configs/sweeps/sim_lambda.yaml, then the `wandb agent` command that it prints.
program: simrl
project: simrl
method: grid
metric: {name: eval/video_synth, goal: maximize}
parameters:
  objectives.barlow.redundancy_weight: {values: [0.001, 0.0039, 0.015, 0.06]}
  seed: {values: [0, 1, 2]}
command:
  - ${env}
  - ${program}
  - fit
  - --config=sim
  - --config=cpu
  - --task=cartpole-swingup
  - --eval.modes=train,color_synth,video_synth
  - --replay.keep=false
  - --run_dir=runs/sweeps/sim_lambda
  - ${args}
