# SIM (Wu et al., 2022): the Barlow Twins loss, and a reward for its progress.
extends: sim-no-reward
bonuses:
  progress: {class_path: simrl.bonuses.LearningProgress, objective: barlow, weight: 0.1}
