# SimGRL (Song et al., 2024): SVEA with a moving overlay, and an encoder that starts on each frame alone.
extends: drq
encoder: {class_path: simrl.nn.FeatureStackEncoder}
agent:
  augment: {class_path: simrl.augment.MovingOverlay, speed: 6}
