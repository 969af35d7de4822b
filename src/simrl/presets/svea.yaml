# SVEA (Hansen et al., 2021) as DMC-GB runs it: DrQ whose critic also learns from a random convolution.
extends: drq
agent:
  augment: {class_path: simrl.augment.RandomConvolution}
