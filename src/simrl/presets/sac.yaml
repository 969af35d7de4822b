# SAC from pixels as DMC-GB runs it. The components' defaults are the paper's settings; --print_config shows them.
# Every preset starts here, and the nulls clear any method that came before it.
env: {render_size: 84}
view: null
encoder: {class_path: simrl.nn.Encoder}
agent:
  class_path: simrl.agents.SAC
  augment: null
  augment_actor: false
  average_critics: false
  detach_encoder: false
  policy_tau: null
replay: {favour_recent: false}
objectives: null
bonuses: null
reward: {extrinsic: 1.0, clip: null}
when_task:
  ALE/*:
    env: {grey: false, frame_stack: 3}
    reward: {clip: 1.0}
  maze*:
    env: {frame_stack: 1}
