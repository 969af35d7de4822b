# CURL (Srinivas et al., 2020): RAD with a contrastive loss between two crops.
extends: rad
objectives:
  curl: {class_path: simrl.objectives.CURL}
