# The control. The restorer has no part in training episodes, so the ablations save its time.
extends: sim-plus-extras.yaml
objectives: {restoration: null}
