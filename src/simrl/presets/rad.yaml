# RAD (Laskin et al., 2020): SAC on random crops.
extends: sac
env: {render_size: 100}
view: {class_path: simrl.augment.RandomCrop, size: 84}
