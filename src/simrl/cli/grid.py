"""`simrl grid`."""

import sys
from argparse import Namespace
from pathlib import Path

from simrl.errors import UserError
from simrl.experiment.complete import found_mode
from simrl.grid import slurm
from simrl.grid.estimate import estimate
from simrl.grid.local import run_locally
from simrl.grid.plan import Cell, Grid, load_grid
from simrl.grid.status import check_cell, describe, state_of, summary
from simrl.report.build import build_report


def run(options: Namespace) -> None:
    replaced = {key: value for key in ("out", "jobs") if (value := getattr(options, key)) is not None}
    grid = load_grid(Path(options.file).expanduser(), replaced, options.overrides)
    for cell in grid.cells:
        check_cell(cell)
    queued = slurm.queued(grid.out)
    states = [state_of(cell, queued) for cell in grid.cells]
    pairs = list(zip(grid.cells, states, strict=True))
    if options.status:
        print(*(describe(*pair) for pair in sorted(pairs, key=lambda pair: pair[0].job.name)), sep="\n")
    print(summary(states), flush=True)
    # A run that is going on without SLURM is waited for, in case it is what remains of a grid that was killed.
    left = [cell for cell, state in pairs if state != "finished" and cell.job.name not in queued]
    if options.dry_run:
        _print_costs([cell for cell, state in pairs if state != "finished"], grid)
    elif not options.status:
        _work(grid, left, options.slurm)
        _conclude(grid, under_way=bool(queued or (options.slurm and left)))


def _work(grid: Grid, cells: list[Cell], on_slurm: bool) -> None:
    for cell in cells:
        for name in cell.config.eval.modes:
            # So that a missing file stops the grid now, not each of its jobs later.
            found_mode(name, cell.config.data_dir, cell.config.video_dir)
    for cell in cells:
        cell.job.prepare(cell.config.to_yaml())
    if cells and on_slurm:
        slurm.submit(grid.out, [cell.job for cell in cells], grid.slurm)
        print(f"Submitted {len(cells)} jobs. Add --status to follow them, and run this again for the report.")
    elif cells:
        print(f"Running {len(cells)}, {grid.jobs} at a time. Their logs are in {grid.out / 'jobs'}", flush=True)
        run_locally(cells, grid.jobs, lambda cell: print(describe(cell, state_of(cell)), flush=True))


def _conclude(grid: Grid, under_way: bool) -> None:
    states = [state_of(cell) for cell in grid.cells]
    if "finished" in states:
        for note in build_report(
            [cell.job.folder.path for cell in grid.cells if cell.job.folder.config.exists()], grid.out / "report"
        ).notes:
            print(note, file=sys.stderr)
        print(f"The report is in {grid.out / 'report' / 'index.html'}")
    if set(states) != {"finished"} and not under_way:
        raise UserError(f"{summary(states)}. The same command tries the rest again, and --status says why they failed.")


def _print_costs(cells: list[Cell], grid: Grid) -> None:
    costs = list(estimate(cells))
    for variant in dict.fromkeys(cell.variant for cell in cells):
        own = [cost for cell, cost in zip(cells, costs, strict=True) if cell.variant == variant]
        print(f"{variant}: {len(own)} runs, {sum(cost.hours for cost in own):,.2f} hours")
    if costs:
        disk = sum(cost.kept_gb for cost in costs) + grid.jobs * max(cost.disk_gb - cost.kept_gb for cost in costs)
        print(
            f"Training would take {sum(cost.hours for cost in costs):,.2f} hours on this machine, one run at a time, "
            f"and {disk:,.2f} GB of disk. A run needs up to {max(cost.memory_gb for cost in costs):.1f} GB of memory."
        )
