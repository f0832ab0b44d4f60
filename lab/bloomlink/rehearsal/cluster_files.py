"""The inputs of `bloomlink link` and `bloomlink integrate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bloomlink_common.formats.parties import by_party
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_linker.linkage.run_files import check_run_folder
from bloomlink_owner.reading import ReadOptions, Table, open_tables, party_name


def open_parties(
    files: Sequence[str],
    options: ReadOptions,
    out: Path,
    *,
    force: bool,
    inputs: Sequence[Path | None],
    threads: int | None = 1,
) -> dict[str, Table]:
    """Each party's table, once it is clear that a run in `out` would replace no other file."""
    paths = by_party(files, party_name)
    check_run_folder(out, paths, ".csv", force=force, inputs=[*files, *inputs])
    return open_tables(paths, options, partial(in_threads, threads=threads))
