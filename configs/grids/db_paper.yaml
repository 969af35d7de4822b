# Reward-free Atari as in the Dynamic Bottleneck paper: the games that its authors give weights for, under each noise.
methods: [db, icm, disagreement, cb]
tasks:
  - ALE/Alien
  - ALE/Asteroids
  - ALE/BankHeist
  - ALE/BeamRider
  - ALE/Boxing
  - ALE/Breakout
  - ALE/Centipede
  - ALE/ChopperCommand
  - ALE/CrazyClimber
  - ALE/Gopher
  - ALE/Gravitar
  - ALE/Kangaroo
  - ALE/KungFuMaster
  - ALE/MsPacman
  - ALE/Seaquest
  - ALE/Solaris
  - ALE/Tennis
  - ALE/TimePilot
  - ALE/UpNDown
  - ALE/VideoPinball
  - ALE/WizardOfWor
  - ALE/Zaxxon
seeds: [0, 1, 2, 3, 4]
vary:
  noise: [none, box, pixel, sticky]
slurm: {gpus_per_node: 1, cpus_per_task: 16, mem: 16G, time: 1440}
