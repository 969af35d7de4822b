# SIM on landmarks that it discovers, with a network that learns to undo changes of background and colour.
extends: sim
# Landmarks cannot overfit to the rewards, so they need no random crops, which hide the frame's edges.
env: {render_size: 84}
view: null
encoder: {class_path: simrl.nn.LandmarkEncoder}
agent: {detach_encoder: true, policy_tau: 0.01}
objectives:
  landmarks: {class_path: simrl.objectives.LandmarkDiscovery}
  restoration:
    class_path: simrl.objectives.Restoration
    augment:
      class_path: simrl.augment.FigureGround
      camouflage: 0.5
      figure:
        class_path: simrl.augment.OneOf
        options:
          - {class_path: torch.nn.Identity}
          - {class_path: simrl.augment.RandomColorMix, deviation: 0.6}
      ground:
        class_path: simrl.augment.OneOf
        options:
          - {class_path: simrl.augment.RandomColorMix}
          - {class_path: simrl.augment.RandomOverlay, weight: 0.6}
          - &replaced {class_path: simrl.augment.RandomOverlay, weight: 1.0}
          - *replaced
