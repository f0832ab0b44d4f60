"""What a linkage left on disk: each party's clusters and, in a run's folder, how they arose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bloomlink.evaluation.pairs import numbered
from bloomlink.evaluation.truth import read_columns
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.parties import by_party
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_linker.linkage.outcome import Linkage


@dataclass(frozen=True)
class Result:
    ids: Mapping[str, pl.Series]
    labels: Integers
    """Each row's cluster, one party after another."""
    linkage: Linkage | None = None

    @classmethod
    def of(cls, run: Clustered) -> "Result":
        return cls(run.ids, numbered(run.labels), run.linkage)


def read_result(paths: Sequence[Path]) -> Result:
    """From the folder of a run, or from files of id,cluster_id that are named for their parties."""
    if not any(path.is_dir() for path in paths):
        named = by_party([path.with_name(path.name.replace(".clusters.", ".")) for path in paths])
        return Result(*_clusters(dict(zip(named, paths, strict=True))))
    if len(paths) > 1:
        raise BloomlinkError("Give one folder of results, or else files of id,cluster_id.")
    return Result.of(Clustered.load(paths[0]))


def _clusters(files: dict[str, Path]) -> tuple[dict[str, pl.Series], Integers]:
    tables = {party: read_columns(path, ("id", "cluster_id")) for party, path in files.items()}
    for party, table in tables.items():
        if table.is_empty() or table["id"].is_duplicated().any():
            raise BloomlinkError(f"{files[party]} has no rows, or repeats an ID. Fetch it again.")
    labels = numbered(pl.concat(tables.values())["cluster_id"])
    return {party: table["id"] for party, table in tables.items()}, labels
