# SADA (Almuzairee et al., 2024), ported to DMC-GB's SAC: actor and critic both learn from one of six augmentations.
extends: drq
agent:
  augment_actor: true
  augment:
    class_path: simrl.augment.OneOf
    options:
      - &convolution {class_path: simrl.augment.RandomConvolution}
      - &overlay {class_path: simrl.augment.RandomOverlay}
      - {class_path: simrl.augment.Compose, steps: [*convolution, *overlay]}
      - &rotation {class_path: simrl.augment.RandomRotation, degrees: 180}
      - &shift {class_path: simrl.augment.RandomTranslation, fraction: 0.19}  # 16 of 84 pixels
      - {class_path: simrl.augment.Compose, steps: [*rotation, *shift]}
