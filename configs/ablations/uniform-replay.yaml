# With every transition equally likely.
extends: no-restorer.yaml
replay: {favour_recent: false}
