"""The outcome of a run. It holds no filter, and can be stored and cut again."""

import time
import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pydantic

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.summary import Run, Summary
from bloomlink_linker.summary.aggregates import summarise

DENDROGRAM_FILE = "dendrogram.npz"
_ROWS_FILE = "rows.npz"
_RUN_FILE = "run.json"


class _Stored(pydantic.BaseModel):
    format: Literal[1] = 1
    threshold: float
    run: Run


@dataclass(frozen=True)
class Linkage:
    dendrogram: Dendrogram
    """Over the rows, in the order that they were given."""
    confidence: Floats
    """For each merge, the chance that a pair of rows it puts together is one person."""
    party: Bytes
    threshold: float
    run: Run
    compared: tuple[Indexes, Indexes, Indexes] | None = None
    """The candidates as pairs of nodes, and each row's node. They are not stored."""
    searched: tuple[Rows, tuple[float, ...]] | None = None
    """The nodes' rows and the scans' floors, from which a standing project goes on."""

    @cached_property
    def labels(self) -> Indexes:
        """Each row's cluster, numbered from 0."""
        return self.dendrogram.cut(self.threshold)

    @cached_property
    def summary(self) -> Summary:
        return summarise(
            self.run, self.dendrogram, self.confidence, self.threshold, self.party, self.labels
        )

    def after(self, stage: str, since: float) -> Self:
        """With a first stage that took the time from `since`, by perf_counter, not yet counted."""
        seconds = time.perf_counter() - since - sum(self.run.seconds.values())
        run = self.run.model_copy(update={"seconds": {stage: seconds, **self.run.seconds}})
        return replace(self, run=run)

    def recut(self, threshold: float | None) -> Self:
        """The same merges cut at another height, in the run's unit. None is the run's first cut."""
        if threshold is None:
            threshold = self.run.first_cut
        if not threshold >= self.run.floor:
            raise BloomlinkError(
                f"This run kept no merge below {self.run.floor:.3g}. "
                "Cut at that or higher, or link again with the lower --threshold."
            )
        return replace(self, threshold=threshold)

    def save(self, folder: Path) -> None:
        self.dendrogram.save(folder / DENDROGRAM_FILE)
        with written(folder / _ROWS_FILE) as file:
            np.savez(file, confidence=self.confidence, party=self.party)
        with written(folder / _RUN_FILE) as file:
            file.write(_Stored(threshold=self.threshold, run=self.run).model_dump_json().encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _RUN_FILE).is_file():
            raise BloomlinkError(f"{folder} holds no run. Name the --out folder of a linkage.")
        dendrogram = Dendrogram.load(folder / DENDROGRAM_FILE)
        try:
            stored = _Stored.model_validate_json((folder / _RUN_FILE).read_bytes())
            with np.load(folder / _ROWS_FILE) as rows:
                confidence, party = rows["confidence"], rows["party"]
            if (confidence.shape, party.shape) == (dendrogram.height.shape, (dendrogram.count,)):
                return cls(dendrogram, confidence, party, stored.threshold, stored.run)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            pass
        raise BloomlinkError(
            f"{folder} holds a damaged run, or one from a newer release. "
            "Upgrade Bloomlink, or link again."
        )
