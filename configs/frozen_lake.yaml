# Gymnasium's FrozenLake from its rendered frames: discrete actions. It draws with pygame-ce.
extends: [sac, cpu]
task: gym:FrozenLake-v1
frames: 1500
env:
  frame_stack: 1
  options: {is_slippery: false}
# The only reward is 1 at the goal, so the entropy term has to be small beside it.
agent: {discount: 0.9, initial_temperature: 0.01, batch_size: 64}
warmup: {steps: 1000}
