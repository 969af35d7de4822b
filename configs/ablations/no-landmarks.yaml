# sim-plus with SIM's own encoder and crops in place of the landmarks. It keeps the restorer and the policy's average.
extends: sim-plus
env: {render_size: 100}
view: {class_path: simrl.augment.RandomCrop, size: 84}
encoder: {class_path: simrl.nn.Encoder}
agent: {detach_encoder: false}
objectives: {landmarks: null}
