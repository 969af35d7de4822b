# Random Network Distillation (Burda et al., 2019), with no extrinsic reward.
extends: ppo
agent: {episodic: false}
reward: {extrinsic: 0.0}
objectives:
  rnd:
    class_path: simrl.objectives.RND
    encoder:
      class_path: simrl.nn.NatureEncoder
      newest_of: ${env.frame_stack}
      clip: 5
bonuses:
  rnd: {class_path: simrl.bonuses.Surprise, objective: rnd}
