# With SIM's critic, replay and discount, and no restorer.
extends: sim-plus-lean.yaml
objectives: {restoration: null}
