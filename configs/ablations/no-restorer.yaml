# sim-plus on `cpu` as it learns. The restorer has no part in training episodes, so the ablations save its time.
extends: [sim-plus, cpu]
objectives: {restoration: null}
