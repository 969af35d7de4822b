# With none of the three extras, and no restorer.
extends: [sim-plus, cpu]
objectives: {restoration: null}
