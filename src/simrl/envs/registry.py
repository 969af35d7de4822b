"""Importing this module registers each suite task with Gymnasium, as `simrl/walker-walk-v0` and so on.

`gymnasium.make` passes its keywords, such as `mode="color_hard"`, to `ControlEnv`.
"""

import gymnasium

from simrl.envs.control import suite_tasks
from simrl.envs.gl import keep_mesa_single_threaded

# Gymnasium's vector environments fork.
keep_mesa_single_threaded()
for task in suite_tasks():
    gymnasium.register(f"simrl/{task}-v0", "simrl.envs.control:ControlEnv", kwargs={"task": task})
