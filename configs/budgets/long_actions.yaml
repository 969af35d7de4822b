# A layer for 25,000 agent steps of 8 frames each. DMC-GB repeats walker's actions 4 times.
frames: 200k
env: {action_repeat: 8}
