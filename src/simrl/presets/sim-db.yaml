# SAC, Barlow Twins and Dynamic Bottleneck steps by turns, with both intrinsic rewards.
extends: sac-db
objectives:
  barlow:
    class_path: simrl.objectives.BarlowTwins
    augment: {class_path: simrl.augment.RandomOverlay}
bonuses:
  progress: {class_path: simrl.bonuses.LearningProgress, objective: barlow, weight: 0.1}
