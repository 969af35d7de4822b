# PPO on the task's reward, with the Dynamic Bottleneck paper's settings. The nulls clear any method before it.
env: {render_size: 84}
view: null
encoder: {class_path: simrl.nn.NatureEncoder, init: unit_norm}
# Each dm_control environment has a renderer of its own, so there are fewer than the paper's 128.
agent: {class_path: simrl.agents.PPO, envs: 16, episodic: true}
objectives: null
bonuses: null
replay: {favour_recent: false}
reward: {extrinsic: 1.0, clip: null}
when_task:
  ALE/*:
    env: {grey: true, frame_stack: 4}
    agent: {envs: 128}
    reward: {clip: 1.0}
  maze*:
    env: {frame_stack: 1}
    agent: {envs: 128}
