# SVEA with the random overlay, as later papers run it.
extends: drq
agent:
  augment: {class_path: simrl.augment.RandomOverlay}
