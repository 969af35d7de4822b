# Curiosity Bottleneck (Kim et al., 2019). Its code learns from the task's reward; the policy gets only the bonus.
extends: ppo
agent: {episodic: false}
reward: {extrinsic: 0.0}
objectives:
  cb:
    class_path: simrl.objectives.CuriosityBottleneck
    encoder: {class_path: simrl.nn.NatureEncoder}
bonuses:
  cb: {class_path: simrl.bonuses.Surprise, objective: cb}
