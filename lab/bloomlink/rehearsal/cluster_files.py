"""The inputs and outputs of `bloomlink link` and `bloomlink integrate`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from bloomlink_common.arrays import Indexes
from bloomlink_common.formats.parties import by_party
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.runtime.outputs import refuse_replacing, written
from bloomlink_owner.reading import ReadOptions, Table, open_table

SUMMARY_FILE = "summary.json"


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


def cluster_frames(ids: Mapping[str, pl.Series], labels: Indexes) -> dict[str, pl.DataFrame]:
    """Each party's id,cluster_id, given the labels of one party's rows after another's."""
    frames, start = {}, 0
    for name, own in ids.items():
        frames[name] = pl.DataFrame({"id": own, "cluster_id": labels[start : start + len(own)]})
        start += len(own)
    return frames


def write_cluster_files(
    out: Path, ids: Mapping[str, pl.Series], labels: Indexes, summary: Mapping[str, object]
) -> None:
    with ExitStack() as stack:
        for name, frame in cluster_frames(ids, labels).items():
            frame.write_csv(stack.enter_context(written(out / f"{name}.csv")))
        file = stack.enter_context(written(out / SUMMARY_FILE))
        file.write(json.dumps(summary, indent=1).encode())
