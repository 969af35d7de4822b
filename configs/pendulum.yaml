# Gymnasium's Pendulum from its rendered frames: continuous actions. It draws with pygame-ce.
extends: [drq, cpu]
task: gym:Pendulum-v1
frames: 13.2k
env: {action_repeat: 3}
agent: {batch_size: 64}
eval: {episodes: 20}
