# The whole of sim-plus on `cpu`, but with SIM's critic, replay and discount.
extends: [sim-plus, cpu]
agent: {average_critics: false, discount: 0.98}
replay: {favour_recent: false}
