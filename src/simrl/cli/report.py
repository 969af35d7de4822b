"""`simrl report`."""

import sys
from argparse import Namespace
from pathlib import Path

from simrl.report.build import build_report
from simrl.report.formats import markdown


def run(options: Namespace) -> None:
    out = Path(options.out).expanduser()
    report = build_report([Path(folder).expanduser() for folder in options.run_dir], out)
    print(markdown([table for table in report.tables if not table.robust]))
    for note in report.notes:
        print(note, file=sys.stderr)
    print(f"The report is in {out / 'index.html'}")
