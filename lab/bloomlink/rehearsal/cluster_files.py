"""The inputs of `bloomlink link` and `bloomlink integrate`."""

from collections.abc import Sequence
from pathlib import Path

from bloomlink_common.formats.parties import by_party
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.runtime.outputs import refuse_replacing
from bloomlink_owner.reading import ReadOptions, Table, open_table


def open_parties(
    files: Sequence[Path],
    options: ReadOptions,
    out: Path,
    truth: Path | None = None,
    threads: int | None = 1,
) -> dict[str, Table]:
    """Each party's table, unless the results in the folder `out` would replace an input."""
    paths = by_party(files)
    refuse_replacing([*files, *filter(None, [truth])], [out / f"{name}.csv" for name in paths])
    tables = in_threads(lambda path: open_table(path, options), paths.values(), threads)
    return dict(zip(paths, tables, strict=True))
