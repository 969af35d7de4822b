# Exploration by disagreement (Pathak et al., 2019), with no extrinsic reward.
extends: ppo
agent: {episodic: false}
reward: {extrinsic: 0.0}
objectives:
  disagreement:
    class_path: simrl.objectives.Disagreement
    encoder: {class_path: simrl.nn.NatureEncoder}
bonuses:
  disagreement: {class_path: simrl.bonuses.Surprise, objective: disagreement}
