# SIM on two CPU cores, scored in the modes that need no download. `scripts/demo` runs this.
extends: [sim, cpu]
task: cartpole-swingup
run_dir: runs/demo
eval:
  modes: [train, color_synth, video_synth]
