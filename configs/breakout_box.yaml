# Dynamic Bottleneck on Breakout under box noise, with no reward from the game, on a CPU.
extends: [db, cpu]
task: ALE/Breakout
noise: box
objectives:
  # The authors' α₁ for box noise in most games. With their 0.1 for Breakout, this small network's z ends up empty.
  db: {kl_weight: 0.001}
