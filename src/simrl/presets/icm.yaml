# The Intrinsic Curiosity Module (Pathak et al., 2017), with no extrinsic reward.
extends: ppo
agent: {episodic: false}
reward: {extrinsic: 0.0}
objectives:
  icm:
    class_path: simrl.objectives.ICM
    encoder: {class_path: simrl.nn.NatureEncoder}
bonuses:
  icm: {class_path: simrl.bonuses.Surprise, objective: icm}
