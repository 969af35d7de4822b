# With SIM's critic, replay and discount.
extends: no-restorer.yaml
agent: {average_critics: false, discount: 0.98}
replay: {favour_recent: false}
