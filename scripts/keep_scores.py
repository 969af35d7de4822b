"""Copies what a report needs of each finished run into a folder small enough to commit, without any local path.

python scripts/keep_scores.py runs/cartpole results/cartpole
"""

import shutil
import sys
from pathlib import Path

import yaml

from simrl.report.runs import find_runs
from simrl.runs import RunFolder

LOCAL_PATHS = ("run_dir", "data_dir", "video_dir", "import_dirs")

if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    for run in find_runs([source], notes=[]):
        folder, kept = run.folder, RunFolder(target / run.folder.path.relative_to(source))
        kept.path.mkdir(parents=True, exist_ok=True)
        config = {key: value for key, value in folder.read_config().items() if key not in LOCAL_PATHS}
        kept.config.write_text(yaml.safe_dump(config, sort_keys=False, default_flow_style=None), encoding="utf-8")
        for path in (folder.format, folder.finished, folder.metrics, folder.evaluations):
            shutil.copy(path, kept.path)
        print(kept.path)
