"""The inputs of `bloomlink link` and `bloomlink integrate`."""

from collections.abc import Sequence
from pathlib import Path

from bloomlink_common.formats.parties import by_party
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_linker.linkage.run_files import check_run_folder
from bloomlink_owner.reading import ReadOptions, Table, open_table


def open_parties(
    files: Sequence[Path],
    options: ReadOptions,
    out: Path,
    *,
    force: bool,
    inputs: Sequence[Path | None],
    threads: int | None = 1,
) -> dict[str, Table]:
    """Each party's table, once it is clear that a run in `out` would replace no other file."""
    paths = by_party(files)
    check_run_folder(out, paths, ".csv", force=force, inputs=[*files, *inputs])
    tables = in_threads(lambda path: open_table(path, options), paths.values(), threads)
    return dict(zip(paths, tables, strict=True))
