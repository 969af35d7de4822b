# SAC from pixels as DMC-GB runs it. The components' defaults are the paper's settings; --print_config shows them.
env: {render_size: 84}
view: null
encoder: {class_path: simrl.nn.Encoder}
agent: {class_path: simrl.agents.SAC}
objectives: null
bonuses: null
