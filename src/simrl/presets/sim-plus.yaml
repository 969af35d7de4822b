# SIM, with a network that learns to undo changes of background and colour. In evaluation the agent sees through it.
extends: sim
objectives:
  restoration:
    class_path: simrl.objectives.Restoration
    augment:
      class_path: simrl.augment.FigureGround
      camouflage: 0.3
      figure:
        class_path: simrl.augment.OneOf
        options:
          - {class_path: torch.nn.Identity}
          - &colours {class_path: simrl.augment.RandomColorMix}
      ground:
        class_path: simrl.augment.OneOf
        options:
          - *colours
          - {class_path: simrl.augment.RandomOverlay, weight: 0.6}
          - &replaced {class_path: simrl.augment.RandomOverlay, weight: 1.0}
          - *replaced
