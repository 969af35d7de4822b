# PAD (Hansen et al., 2021): RAD with an inverse dynamics loss, which goes on training during evaluation.
extends: rad
objectives:
  inverse: {class_path: simrl.objectives.InverseDynamics}
