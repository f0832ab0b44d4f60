"""The waits that do not depend on the data: help, a small job, and the first run."""

from pathlib import Path

from measuring import Cost, measure_once, ours
from runs import LINK, PARTIES
from tables import COST, cost_cells, header, row
from workspace import SMALL, Workspace

_REPEATS = 5


def start_up(work: Workspace) -> None:
    """`--help`, 1,000 rows, and what compiling adds to the first run."""
    header(f"Start-up, median of {_REPEATS}", *COST)
    for command in ("bloomlink", "owner", "linker"):
        row(f"`{command} --help`", *cost_cells(_median(ours(f"{command} --help"), work.folder, {})))
    with work.scratch(SMALL) as folder:
        empty_cache = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
        first = measure_once([*LINK, *PARTIES], folder, environment=empty_cache)
        later = _median([*LINK, *PARTIES], folder, empty_cache)
    row(f"`bloomlink link`, {SMALL:,} x {SMALL:,}", *cost_cells(later))
    row("The same with an empty compile cache, once", *cost_cells(first))
    row("The first run adds", f"{first.cpu - later.cpu:.2f}", f"{first.wall - later.wall:.2f}", "")


def _median(command: list[object], folder: Path, environment: dict[str, str]) -> Cost:
    costs = [measure_once(command, folder, environment=environment) for _ in range(_REPEATS)]
    return sorted(costs, key=lambda cost: cost.wall)[_REPEATS // 2]
