# With the discount that the other presets have on `cpu`.
extends: no-restorer.yaml
agent: {discount: 0.98}
