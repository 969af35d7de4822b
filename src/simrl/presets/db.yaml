# Dynamic Bottleneck (Bai et al., 2021), with no extrinsic reward. The weights are the authors' for the game and noise.
extends: ppo
agent: {episodic: false}
reward: {extrinsic: 0.0}
objectives:
  db:
    class_path: simrl.objectives.DynamicBottleneck
    encoder: {class_path: simrl.nn.NatureEncoder}
    kl_weight: ${simrl.db_weight:kl}
    nce_weight: ${simrl.db_weight:nce}
bonuses:
  db: {class_path: simrl.bonuses.Surprise, objective: db}
