"""Plays evaluation episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from tqdm import tqdm

from simrl.config import Config
from simrl.envs.frames import newest_frame
from simrl.envs.maze import MAZES
from simrl.envs.modes import Mode, load_mode
from simrl.envs.pool import EnvPool
from simrl.envs.settings import GYM_PREFIX, episode_seed, make_env
from simrl.evaluation.players import AdaptingPlayer, Player
from simrl.training.learner import Learner
from simrl.training.randomness import private_random

ADAPTED = " (adapted)"
MOST_WORKERS, MOST_LOCAL_ENVS, MOST_CLIP_FRAMES = 16, 8, 500


@dataclass
class Score:
    """One mode's episodes, and the (H, W, 3) frames that the first one began with."""

    mode: str
    assets: str
    returns: list[float] = field(default_factory=list)
    frames: list[np.ndarray] = field(default_factory=list)


class Evaluator:
    """Plays `config.eval` in environments and random streams of its own. Making one checks the modes and their files.

    Episode i has the same seed in every mode and at every evaluation of a run.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        modes = (load_mode(name, config.data_dir, config.video_dir) for name in config.eval.modes)
        self.modes = list({mode.name: mode for mode in modes}.values())
        for mode in self.modes:
            if mode.name != "train":
                with self._env_maker(mode)() as env:
                    env.reset(seed=0)

    def __call__(self, learner: Learner) -> Iterator[Score]:
        """Yields each mode's score; and a second, `MODE (adapted)`, if an objective adapts at test time."""
        players = {"": Player(learner.agent, view := learner.test_time_view())}
        for objective in learner.objectives.values():
            if objective.test_time_batch:
                players[ADAPTED] = AdaptingPlayer(learner.agent, objective, view)
        seeds = [episode_seed(self.config.seed, index, evaluation=True) for index in range(self.config.eval.episodes)]
        with self._pool() as pool:
            for mode in self.modes:
                pool.open(self._env_maker(mode))
                for suffix, player in players.items():
                    score = Score(mode.name + suffix, mode.assets)
                    with private_random(learner.device):
                        play(pool, player, seeds, score, self.config.env.frame_stack)
                    yield score

    def _env_maker(self, mode: Mode) -> partial:
        return partial(make_env, self.config.task, self.config.env, mode, self.config.noise)

    def _pool(self) -> EnvPool:
        episodes, workers = self.config.eval.episodes, self.config.eval.workers
        if workers is None:
            # As many as this process was given for learning, which in a grid is its share.
            cores = torch.get_num_threads()
            # A user's environment may be registered in this process alone. A worker's start costs about an episode.
            local = self.config.task.startswith(GYM_PREFIX) or self.config.task in MAZES
            workers = 1 if local else max(1, min(cores, MOST_WORKERS, episodes // 2))
        return EnvPool(min(episodes, workers if workers > 1 else MOST_LOCAL_ENVS), workers)


def play(pool: EnvPool, player: Player, seeds: Sequence[int], score: Score, frame_stack: int) -> None:
    """Plays one episode for each seed, as many at a time as the pool has slots, and adds them to `score`."""
    with tqdm(desc=score.mode, total=len(seeds), unit="episode", leave=False, disable=None) as bar:
        for first in range(0, len(seeds), len(pool)):
            wave = seeds[first : first + len(pool)]
            player.start(wave)
            slots, returns = np.arange(len(wave)), np.zeros(len(wave))
            pixels = pool.reset(slots, wave)
            while len(slots):
                if first == slots[0] == 0 and len(score.frames) < MOST_CLIP_FRAMES:
                    score.frames.append(newest_frame(pixels[0], frame_stack))
                pixels, reward, terminated, truncated = pool.step(slots, player.act(slots, pixels))
                returns[slots] += reward
                slots, pixels = (each[~(terminated | truncated)] for each in (slots, pixels))
            score.returns += returns.tolist()
            bar.update(len(wave))
