# Gymnasium's Pendulum from its rendered frames: continuous actions. It draws with pygame-ce.
extends: [drq, cpu]
task: gym:Pendulum-v1
frames: 12k
env: {action_repeat: 2}
eval: {episodes: 20}
