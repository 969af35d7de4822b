# RAD with Dynamic Bottleneck's loss, and its bonus beside the task's reward.
extends: rad
objectives:
  db:
    class_path: simrl.objectives.DynamicBottleneck
    encoder: {class_path: simrl.nn.NatureEncoder}
    kl_weight: ${simrl.db_weight:kl}
    nce_weight: ${simrl.db_weight:nce}
    every: 2
bonuses:
  db: {class_path: simrl.bonuses.Surprise, objective: db, weight: 0.3}
