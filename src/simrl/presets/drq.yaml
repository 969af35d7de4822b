# DrQ with K = M = 1 (Kostrikov et al., 2021): SAC on random shifts.
extends: sac
view: {class_path: simrl.augment.RandomShift, distance: 4}
