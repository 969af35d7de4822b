"""`simrl data`."""

from argparse import Namespace

from tqdm import tqdm

from simrl.envs import dmcgb


def run(options: Namespace) -> None:
    folder = dmcgb.data_folder(options.data_dir)
    files = dmcgb.download(folder, options.url or dmcgb.URL)
    verified = list(tqdm(files, total=len(dmcgb.manifest()), unit="file", leave=False, disable=None))
    print(f"All {len(verified)} DMC-GB files are in {folder}, verified.")
