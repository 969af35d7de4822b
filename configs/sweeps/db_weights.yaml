# Dynamic Bottleneck's α₁ and α₃, by the share of the noisy maze that it explores.
#   wandb sweep configs/sweeps/db_weights.yaml, then the `wandb agent` command that it prints.
program: simrl
project: simrl
method: grid
metric: {name: coverage, goal: maximize}
parameters:
  objectives.db.kl_weight: {values: [0.001, 0.1, 1, 10]}
  objectives.db.nce_weight: {values: [0.001, 0.01, 0.1]}
  seed: {values: [0, 1, 2]}
command:
  - ${env}
  - ${program}
  - fit
  - --config=db
  - --config=cpu
  - --task=maze
  - --noise=pixel
  - --run_dir=runs/sweeps/db_weights
  - ${args}
