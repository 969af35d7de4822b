# The SIM paper's ablation "SIM (w/o IM)": RAD with a Barlow Twins loss between a view and its overlay.
extends: rad
objectives:
  barlow:
    class_path: simrl.objectives.BarlowTwins
    augment: {class_path: simrl.augment.RandomOverlay}
