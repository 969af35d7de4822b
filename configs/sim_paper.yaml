# One cell of the SIM paper's tables 2 to 4. Run `simrl data dmcgb` first, and vary --task and --seed.
# The paper's overlays are Places365 images: add --overlay_images PATH/places365_standard/train.
extends: sim
name: sim
task: walker-walk
eval:
  modes: [train, color_hard, video_easy, video_hard]
  episodes: 100
