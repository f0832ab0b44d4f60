"""The outcome of a run. It holds no filter, and can be stored and cut again."""

import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pydantic

from bloomlink_common.arrays import Bytes, Floats, Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.outputs import written
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.summary import Run, Summary, summarise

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

    @cached_property
    def labels(self) -> Indexes:
        """Each row's cluster, numbered from 0."""
        return self.dendrogram.cut(self.threshold)

    @cached_property
    def summary(self) -> Summary:
        return summarise(
            self.run, self.dendrogram, self.confidence, self.threshold, self.party, self.labels
        )

    def recut(self, threshold: float) -> Self:
        if threshold < self.run.floor:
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
        dendrogram = Dendrogram.load(folder / DENDROGRAM_FILE)
        try:
            stored = _Stored.model_validate_json((folder / _RUN_FILE).read_bytes())
            with np.load(folder / _ROWS_FILE) as rows:
                return cls(
                    dendrogram, rows["confidence"], rows["party"], stored.threshold, stored.run
                )
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise BloomlinkError(
                f"{folder} holds a damaged run, or one from a newer release. "
                "Upgrade Bloomlink, or link again."
            ) from None
