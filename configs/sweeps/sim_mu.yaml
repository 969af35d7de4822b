# SIM's μ, the weight of its intrinsic reward. It is chosen on a stand-in mode, never on the official ones.
#   wandb sweep configs/sweeps/sim_mu.yaml, then the `wandb agent` command that it prints.
program: simrl
project: simrl
method: grid
metric: {name: eval/video_synth, goal: maximize}
parameters:
  bonuses.progress.weight: {values: [0, 0.01, 0.1, 1, 10]}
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
  - --run_dir=runs/sweeps/sim_mu
  - ${args}
