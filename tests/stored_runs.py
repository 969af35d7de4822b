"""The command that made each run in `stored/`, with the simrl that first wrote that format."""

TINY = (
    *("--config", "debug", "--task", "gym:Light-v0", "--device", "cpu", "--precision", "32", "--eval.clips=false"),
    *("--env.render_size=8", "--env.frame_stack=2", "--agent.hidden=4", "--encoder.filters=2"),
)
SIM = ("--config", "sim", *TINY, "--view.size=6", "--agent.trunk=2", "--objectives.barlow.projector=4,4")
SMALL_NATURE = {"filters": 2, "kernels": 4, "strides": 4, "width": 4}
DB = (
    *("--config", "db", *TINY, "--objectives.db.hidden=4", "--objectives.db.latent=2", "--agent.rollout_steps=7"),
    *(f"--{part}encoder.{key}={size}" for part in ("", "objectives.db.") for key, size in SMALL_NATURE.items()),
)
# Each stops in the middle of an episode.
STORED = {"1-sim": (SIM, 35), "2-sim": (SIM, 35), "2-db": (DB, 56)}
