# An overlay for any method: runs every part in seconds, and learns nothing.
frames: 1200
env: {render_size: 24, shadow_size: 0}
warmup: {steps: 20}
eval: {episodes: 1}
when:
  simrl.nn.Encoder: {filters: [8, 8, 8], strides: [2]}
  simrl.agents.SAC: {trunk: 16, hidden: 32, batch_size: 8}
  simrl.augment.RandomCrop: {size: 24, also: {env: {render_size: 28}}}
  simrl.augment.RandomShift: {distance: 2}
  simrl.objectives.BarlowTwins: {projector: [32, 32, 32], batch_size: 8}
