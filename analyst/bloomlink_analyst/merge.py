"""`analyst merge`, which the command calls and `bloomlink` exports."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bloomlink_analyst.keys import AnalystKey
from bloomlink_analyst.quality.groups import grouping_columns
from bloomlink_analyst.quality.page import QUALITY_FILE, QUALITY_PAGE, render
from bloomlink_analyst.release import fetch_release, load_release
from bloomlink_analyst.table_format import TableFormat
from bloomlink_analyst.tables import PartyTable, open_tables
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.payload import MERGED_COLUMNS
from bloomlink_common.formats.release import Release
from bloomlink_common.formats.tables import write_csv
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import Output, written

if TYPE_CHECKING:
    from bloomlink_common.channel import Route

_File = str | PathLike[str]
_TABLES = {
    TableFormat.CSV: Output("a merged table", ",".join(MERGED_COLUMNS).encode()),
    TableFormat.PARQUET: Output("a merged table"),
}
_ROWS_AT_ONCE = 1 << 17


class Merged(Mapping[str, pl.DataFrame]):
    """Each party's table: person_id, link_quality, link_probability and the kept columns."""

    def __init__(self, release: Release, tables: list[PartyTable], by: Sequence[str]) -> None:
        self._frames = {table.name: table.frame() for table in tables}
        self.run = release.facts.run
        self.reliable = not release.facts.caution
        self.quality = render(release, tables, grouping_columns(tables, by))
        """The quality page, as HTML."""

    def __getitem__(self, party: str) -> pl.DataFrame:
        return self._frames[party]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return f"<{', '.join(f'{len(frame):,} rows of {name}' for name, frame in self.items())}>"


def merge(
    payloads: Sequence[_File] | _File,
    key: _File,
    *,
    invite: _File | None = None,
    result: _File | None = None,
    out: _File | None = None,
    by: Sequence[str] | str = (),
    format: str = TableFormat.CSV,
    allow_missing: bool = False,
    force: bool = False,
    timeout: float | None = None,
    route: "Route | None" = None,
) -> Merged:
    """Open the cohort's rows in the payloads. With `out`, also write the tables and their page."""
    paths = [*map(Path, [payloads] if isinstance(payloads, str | PathLike) else payloads)]
    if not paths:
        raise BloomlinkError("Name at least one payload.")
    if format not in _TABLES:
        raise BloomlinkError(f"The format is one of {', '.join(TableFormat)}.")
    for path in paths:
        path.stat()  # refuses a missing file before any waiting
    inputs = [*paths, key, invite, result]
    if out is not None:
        if (out := Path(out)).exists() and not out.is_dir():
            raise BloomlinkError(f"{out} is a file. Name a folder for --out.")
        QUALITY_PAGE.check(out / QUALITY_FILE, force=force, inputs=inputs)
    private = AnalystKey.load(Path(key))
    if invite and not result:
        release = fetch_release(Path(invite), private, route, timeout)
    elif result and not invite:
        release = load_release(Path(result), private)
    else:
        raise BloomlinkError("Give either --invite, to ask the linker, or --result, a file.")
    with progress.bar("Opening the payloads"):
        tables = open_tables(paths, release, private, allow_missing=allow_missing)
        merged = Merged(release, tables, [by] if isinstance(by, str) else by)
    if out is not None:
        _save(merged, Path(out), TableFormat(format), force=force, inputs=inputs)
    for caution in _cautions(release, tables):
        progress.warn(caution)
    return merged


def _save(
    merged: Merged, out: Path, kind: TableFormat, *, force: bool, inputs: Sequence[object]
) -> None:
    paths = {party: out / f"{party}.{kind}" for party in merged}
    _TABLES[kind].check(*paths.values(), force=force, inputs=inputs)
    with ExitStack() as stack:
        for party, frame in merged.items():
            file = stack.enter_context(written(paths[party], private=True))
            if kind is TableFormat.PARQUET:
                frame.write_parquet(file)
            else:
                write_csv(file, frame.columns, frame.iter_slices(_ROWS_AT_ONCE))
            file.flush()  # a full disk must show before any file takes its name
        stack.enter_context(written(out / QUALITY_FILE)).write(merged.quality.encode())


def _cautions(release: Release, tables: list[PartyTable]) -> Iterator[str]:
    given = {table.name for table in tables}
    if absent := [party.name for party in release.facts.parties if party.name not in given]:
        yield f"There is no new table for {', '.join(absent)}, since no payload was given."
    for table in tables:
        if table.missing:
            yield f"The table of {table.name} lacks {table.missing:,} rows that were linked."
    if caution := release.facts.caution:
        yield f"{caution} Ask the linker's operator before you use these tables."
