# Dynamic Bottleneck on Breakout under box noise, with no reward from the game, on a CPU.
extends: [db, cpu]
task: ALE/Breakout
noise: box
frames: 12.5M
# Clipping keeps the boxes from outshining the ball.
encoder: {clip: 1}
# The bonus rises with each brick and stays there. With a long horizon or little entropy, the agent stops serving.
agent: {discount: 0.97, gae_lambda: 0.98, entropy_weight: 0.02, lr: 3e-4, minibatches: 8}
objectives:
  # The authors' α₁ for box noise in most games. With their 0.1 for Breakout, this small network's z ends up empty.
  db: {kl_weight: 0.001, every: 12}
bonuses:
  db: {discount: 0.97}
