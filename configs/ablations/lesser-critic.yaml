# With SAC's lesser of two critics.
extends: no-restorer.yaml
agent: {average_critics: false}
