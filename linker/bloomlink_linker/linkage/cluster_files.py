"""A run in the rows' own IDs, as `bloomlink link` and `integrate` write it: id,cluster_id."""

import hashlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.report import save_report
from bloomlink_linker.summary import Summary

_DIGEST_ROWS = 1 << 18


@dataclass(frozen=True)
class Clustered:
    linkage: Linkage
    ids: Mapping[str, pl.Series]
    """Each party's row IDs."""
    labels: Indexes
    """Each row's cluster ID: the linkage's labels, unless an earlier run's were carried over."""

    def frames(self) -> dict[str, pl.DataFrame]:
        return {
            name: pl.DataFrame({"id": own, "cluster_id": self.labels[self.linkage.party == index]})
            for index, (name, own) in enumerate(self.ids.items())
        }

    def recut(self, threshold: float | None) -> Self:
        linkage = self.linkage.recut(threshold)
        return replace(self, linkage=linkage, labels=linkage.labels)

    def save(self, folder: Path, summary: Summary | None = None) -> None:
        with ExitStack() as stack:
            for name, frame in self.frames().items():
                frame.write_csv(stack.enter_context(written(folder / f"{name}.csv")))
            replace(self.linkage, ids_digest=_ids_digest(self.ids)).save(folder)
            save_report(summary or self.linkage.summary, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.read(Linkage.load(folder), folder)

    @classmethod
    def read(cls, linkage: Linkage, folder: Path) -> Self:
        """The dendrogram names rows by position, so sorting or editing a file voids it."""
        changed = BloomlinkError(
            f"The cluster files in {folder} were changed after the run. Link again, or "
            "give `bloomlink evaluate` the files and not the folder."
        )
        schema = {"id": pl.String, "cluster_id": pl.Int32}
        try:
            frames = {
                name: pl.read_csv((folder / f"{name}.csv").read_bytes(), schema=schema)
                for name in linkage.run.names
            }
        except pl.exceptions.PolarsError:
            raise changed from None
        ids = {name: frame["id"] for name, frame in frames.items()}
        labels = pl.concat(frames.values())["cluster_id"].fill_null(-1).to_numpy()
        same_ids = linkage.ids_digest in (None, _ids_digest(ids))
        if not (same_ids and _same_clusters(labels, linkage.labels)):
            raise changed
        return cls(linkage, ids, labels)


def digest_of(frame: pl.DataFrame) -> str:
    digest = hashlib.sha256()
    for part in frame.iter_slices(_DIGEST_ROWS):
        digest.update(part.write_csv().encode())
    return digest.hexdigest()


def _ids_digest(ids: Mapping[str, pl.Series]) -> str:
    return digest_of(pl.concat(ids.values()).to_frame("id"))


def _same_clusters(labels: Indexes, numbered: Indexes) -> bool:
    if labels.shape != numbered.shape or labels.min() < 0:
        return False
    named = np.empty(numbered.max() + 1, np.int32)
    named[numbered] = labels
    return np.array_equal(named[numbered], labels) and pl.Series(named).n_unique() == len(named)
