# sim-plus on `cpu`, with three more settings that showed no gain: the critics' mean, recent transitions and a shorter horizon.
extends: [sim-plus, cpu]
agent: {average_critics: true, discount: 0.95}
replay: {favour_recent: true}
