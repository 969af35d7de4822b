# SODA (Hansen and Wang, 2021): RAD with a BYOL loss between an overlaid crop and a clean one.
extends: rad
objectives:
  soda:
    class_path: simrl.objectives.SODA
    augment: {class_path: simrl.augment.RandomOverlay}
