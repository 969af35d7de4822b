# Gymnasium's FrozenLake from its rendered frames: discrete actions. It draws with pygame-ce.
extends: [sac, cpu]
task: gym:FrozenLake-v1
frames: 6k
env:
  render_size: 24
  frame_stack: 1
  options: {is_slippery: false}
encoder: {keypoints: false}
# The only reward is 1 at the goal, which random steps seldom reach, and the entropy term has to be small beside it.
warmup: {steps: 3000, burst: false}
agent: {n_step: 1, discount: 0.9, critic_tau: 0.1, initial_temperature: 0.01, hidden: 64}
