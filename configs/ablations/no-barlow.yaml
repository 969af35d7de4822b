# Without SIM's loss and its reward.
extends: no-restorer.yaml
objectives: {barlow: null}
bonuses: null
