# simrl fit --config examples/own_components/experiment.yaml --config debug
extends: sim
task: cartpole-swingup
objectives:
  barlow:
    augment: {class_path: my_parts.RandomInvert, probability: 0.3}
  reward:
    class_path: my_parts.RewardPrediction
    lr: 3e-4
