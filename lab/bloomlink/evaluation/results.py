"""What a linkage left on disk: each party's clusters and, in a run's folder, how they arose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from bloomlink.evaluation.compared import COMPARED_FILE, Compared
from bloomlink.evaluation.pairs import numbered
from bloomlink.evaluation.truth import read_columns
from bloomlink.integration.result import Integration
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.parties import by_party
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.linkage.outcome import DENDROGRAM_FILE, Linkage


@dataclass(frozen=True)
class Result:
    ids: dict[str, pl.Series]
    labels: Integers
    """Each row's cluster, one party after another."""
    dendrogram: Dendrogram | None = None
    distances: bool = False
    """Whether the dendrogram's heights are negated distances."""
    compared: Compared | None = None
    pairs_compared: int | None = None


def read_result(paths: Sequence[Path]) -> Result:
    """From the folder of a run, or from files of id,cluster_id that are named for their parties."""
    if not any(path.is_dir() for path in paths):
        named = by_party([path.with_name(path.name.replace(".clusters.", ".")) for path in paths])
        return Result(*_clusters(dict(zip(named, paths, strict=True))))
    if len(paths) > 1:
        raise BloomlinkError("Give one folder of results, or else files of id,cluster_id.")
    if (paths[0] / DENDROGRAM_FILE).exists():
        return _linkage(paths[0])
    if (paths[0] / "integration.json").exists():
        return _integration(paths[0])
    raise BloomlinkError(
        f"{paths[0]} holds no run. Name the --out folder of `bloomlink link` or `bloomlink "
        "integrate`, or each party's file of id,cluster_id."
    )


def _clusters(files: dict[str, Path]) -> tuple[dict[str, pl.Series], Integers]:
    tables = {party: read_columns(path, ("id", "cluster_id")) for party, path in files.items()}
    for party, table in tables.items():
        if table.is_empty() or table["id"].is_duplicated().any():
            raise BloomlinkError(f"{files[party]} has no rows, or repeats an ID. Fetch it again.")
    labels = numbered(pl.concat(tables.values())["cluster_id"])
    return {party: table["id"] for party, table in tables.items()}, labels


def _linkage(folder: Path) -> Result:
    linkage = Linkage.load(folder)
    ids, labels = _clusters(
        {party.name: folder / f"{party.name}.csv" for party in linkage.run.parties}
    )
    # The dendrogram names rows by position, so sorting or editing a file voids it.
    if not np.array_equal(labels, numbered(pl.Series(linkage.labels).cast(pl.String))):
        raise BloomlinkError(
            f"The cluster files in {folder} were changed after the run. "
            "Name the files and not the folder, or link again."
        )
    return Result(
        ids,
        labels,
        linkage.dendrogram,
        False,
        _compared(folder, len(labels)),
        linkage.run.search.candidates,
    )


def _integration(folder: Path) -> Result:
    done = Integration.load(folder)
    settings = done.run.settings
    whole = not settings.algorithm or settings.algorithm.keeps_dendrogram
    return Result(
        done.ids,
        numbered(done.labels),
        done.tree if whole else None,
        not settings.learned,
        _compared(folder, len(done.labels)),
        done.run.compared,
    )


def _compared(folder: Path, rows: int) -> Compared | None:
    return Compared.load(folder, rows) if (folder / COMPARED_FILE).exists() else None
