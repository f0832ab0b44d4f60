"""Every scheme, command and Python call, at a small and a large size."""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from measuring import Failed, measure, ours
from tables import header, row
from workspace import SMALL, Workspace

from bloomlink_common.limits import MAX_TRAINING_ROWS
from bloomlink_linker.service.launch import running_linker

_LARGE = 100_000
_ENCODE = "--study study.toml --secret secret.key --force"
_OFFLINE = (
    "owner check a.csv",
    "owner describe b.csv --out b.profile",
    "owner init a.csv b.profile --out study.toml --force",
    "owner secret new --out secret.key",
    "owner secret keygen --out a.private",
    f"owner encode a.csv --out a.enc {_ENCODE}",
    f"owner encode b.csv --out b.enc {_ENCODE}",
    "owner export a.enc --out a.json",
    "linker link a.enc b.enc --study study.toml --out results",
    "linker recut results --threshold 0.9 --out recut",
    "owner fetch --result results/a.result --ids a.ids --out a.clusters.csv",
    "owner attach a.csv a.clusters.csv --keep sex --map sex=ignore",
)
_SERVED = (
    "linker health --state state",
    "linker project create p --state state --study study.toml --party a --party b --invites .",
    "owner submit a.enc --invite a.invite",
    "owner status --invite a.invite",
    "linker backup --state state --out backup.zip",
    "linker restore backup.zip --state restored",
    "owner submit b.enc --invite b.invite",
    "owner fetch --invite a.invite --ids a.ids --out a.served.csv",
    "linker project list --state state",
    "linker project status p --state state",
    "linker project report p --state state",
    "linker project recut p --state state --threshold 0.9",
    "linker project reissue p --state state --party a --invites reissued",
    "linker project revoke p --state state --party a",
    "linker audit --state state",
    "linker project delete p --state state",
)
_LAB = (
    "bloomlink synth --rows {rows} --out invented --force",
    "bloomlink link a.csv b.csv --out anchored",
    *(f"bloomlink link a.csv b.csv --out {s} --scheme {s}" for s in ("clk", "rlb", "abf")),
    *(f"bloomlink link a.csv b.csv --out {s} --scheme clk --search {s}" for s in ("tree", "exact")),
    "bloomlink evaluate anchored --truth truth.csv",
    "bloomlink integrate a.csv b.csv --out integrated",
    "bloomlink recut integrated --threshold 0.9 --out cut",
    "bloomlink dendrogram integrated --cluster 0 --out cluster.svg",
    "bloomlink integrate a.csv b.csv --out distance --distance edall --threshold 2",
    "bloomlink attack a.csv b.csv --study study.toml --truth truth.csv",
    "bloomlink demo --rows {rows}",
)

Timing = tuple[str, float | None, float | None, float | None]
"""A name, CPU seconds, wall seconds and peak megabytes."""


def sweep(work: Workspace) -> None:
    """Every scheme, command and Python call at 1,000 and 100,000 rows a party, slowest first."""
    large = work.rows(_LARGE)
    first = list(_timings(work, SMALL))
    small = {name: cpu for name, cpu, _, _ in first}
    columns = {"name": pl.String} | dict.fromkeys(("cpu", "wall", "peak"), pl.Float64)
    timings = pl.DataFrame(
        first if large == SMALL else _timings(work, large), columns, orient="row"
    )
    header("Command or call", f"CPU s, {SMALL:,} rows", f"CPU s, {large:,}", "Wall s", "Peak MB")
    for name, cpu, wall, peak in timings.sort("cpu", descending=True).iter_rows():
        seconds = ("failed" if s is None else f"{s:.2f}" for s in (small[name], cpu, wall))
        row(f"`{name}`", *seconds, f"{peak:,.0f}" if peak else "")
    if None in small.values() or timings["cpu"].has_nulls():
        raise Failed("Some commands of the sweep failed.")


def _timings(work: Workspace, rows: int) -> Iterator[Timing]:
    with work.scratch(rows) as folder:
        yield from _commands(folder, rows, _OFFLINE)
        with running_linker(folder / "state", "--threads", "1"):
            yield from _commands(folder, rows, _SERVED)
        yield from _commands(folder, rows, _LAB)
        if 2 * rows <= MAX_TRAINING_ROWS:
            yield from _commands(folder, rows, ("bloomlink train a.csv b.csv --truth truth.csv",))
        calls = measure([sys.executable, Path(__file__).with_name("python_calls.py")], folder)
        for name, (cpu, wall) in calls.json().items():
            yield name, cpu, wall, None


def _commands(folder: Path, rows: int, lines: tuple[str, ...]) -> Iterator[Timing]:
    for line in lines:
        name = line.format(rows="N")
        try:
            cost = measure(ours(line.format(rows=rows)), folder)
        except Failed as failure:
            print(failure, file=sys.stderr)
            yield name, None, None, None
        else:
            print(f"{cost.cpu:6.2f} s at {rows:,} rows: {name}", file=sys.stderr)
            yield name, cost.cpu, cost.wall, cost.megabytes
