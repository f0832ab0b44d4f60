"""What goes back to the owners: a random ID for each row's cluster, and nothing else."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes, Indexes
from bloomlink_common.formats.frames import RESULT
from bloomlink_common.formats.result_file import CLUSTER_ID_BYTES, Result, result_frames
from bloomlink_common.runtime.outputs import written


def random_cluster_ids(labels: Indexes) -> Bytes:
    """Shape (rows, 16): fresh IDs from the system's generator, equal where the labels are."""
    count = int(labels.max(initial=-1)) + 1
    ids = np.frombuffer(secrets.token_bytes(count * CLUSTER_ID_BYTES), np.uint8)
    return ids.reshape(count, CLUSTER_ID_BYTES).take(labels, axis=0)


def result_path(folder: Path, party: str) -> Path:
    return folder / f"{party}.result"


def write_results(
    folder: Path,
    names: Sequence[str],
    party: Bytes,
    handles: Bytes,
    cluster_ids: Bytes,
    run: int = 1,
    caution: str | None = None,
) -> list[Path]:
    """Write each party's result. `party` holds each row's index into `names`.

    Rows keep the order of their upload, so their order tells an owner nothing new.
    """
    rows = (party == index for index in range(len(names)))
    each = ((handles.compress(own, 0), cluster_ids.compress(own, 0)) for own in rows)
    return save_results(folder, names, (Result(run, *own, caution=caution) for own in each))


def save_results(folder: Path, names: Sequence[str], results: Iterable[Result]) -> list[Path]:
    paths = [result_path(folder, name) for name in names]
    with ExitStack() as stack:
        for path, result in zip(paths, results, strict=True):
            RESULT.write(stack.enter_context(written(path)), result_frames(result))
    return paths


def by_row_path(folder: Path, party: str) -> Path:
    return folder / f"{party}.clusters.csv"


def write_results_by_row(
    folder: Path, names: Sequence[str], party: Bytes, cluster_ids: Bytes
) -> None:
    """For clkhash's files, which have no handles: row,cluster_id, with rows counted from 1."""
    with ExitStack() as stack:
        for index, name in enumerate(names):
            ids = cluster_ids.compress(party == index, axis=0)
            digits = ids.tobytes().hex(" ", ids.shape[1]).encode().split()
            file = stack.enter_context(written(by_row_path(folder, name)))
            file.write(b"row,cluster_id\n")
            file.writelines(b"%d,%b\n" % line for line in enumerate(digits, 1))
