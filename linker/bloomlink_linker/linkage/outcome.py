"""The outcome of any run. It holds no filter and no value, and can be stored and cut again."""

import json
import sys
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
from bloomlink_linker.options import LEAST_PROBABILITY, Method
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.summary import PartyRun, Run, SearchRun, Summary
from bloomlink_linker.summary.aggregates import summarise

DENDROGRAM_FILE = "dendrogram.npz"
ROWS_FILE = "rows.npz"
RUN_FILE = "run.json"
COMPARED_FILE = "compared.npz"
INTEGRATION_FILE = "integration.json"


class _Stored(pydantic.BaseModel):
    format: Literal[1] = 1
    threshold: float
    run: Run
    ids_digest: str | None = None
    numbered: int = 0


@dataclass(frozen=True)
class Compared:
    """The candidates, as pairs of different nodes."""

    pairs: Pairs
    node: Indexes
    """Each row's node, or -1 for a row with nothing to compare."""


@dataclass(frozen=True)
class Linkage:
    dendrogram: Dendrogram
    """Over the rows, in the order that they were given."""
    confidence: Floats
    """For each merge, the chance that a pair of rows it puts together is one person."""
    party: Bytes
    threshold: float
    run: Run
    compared: Compared | None = None
    searched: tuple[Rows, tuple[float, ...]] | None = None
    """The nodes' rows and the scans' floors, from which a standing project goes on."""
    ids_digest: str | None = None
    """Of the rows' own IDs in order, where the run's folder holds those."""
    numbered: int = 0
    """So many of the first merges join the rows that a party gave one person number."""

    @cached_property
    def labels(self) -> Indexes:
        """Each row's cluster, numbered from 0."""
        return self.dendrogram.cut(self.run.height(self.threshold))

    @cached_property
    def summary(self) -> Summary:
        """Rows with one person number count as one, as they do for a linker."""
        tree, party, labels, linked = self.dendrogram, self.party, self.labels, self.numbered
        if linked:
            first = np.delete(np.arange(tree.count), tree.right[:linked])
            ends = (np.searchsorted(first, end[linked:]) for end in (tree.left, tree.right))
            left, right = (end.astype(np.int32) for end in ends)
            tree = Dendrogram(len(first), left, right, tree.height[linked:])
            party, labels = party[first], labels[first]
        return summarise(self.run, tree, self.confidence[linked:], self.threshold, party, labels)

    def spread(self, person: Indexes) -> Self:
        """Over a table's own rows, given the row of this linkage that stands for each."""
        if len(person) == len(self.party):
            return self
        tree, rows = self.dendrogram, np.arange(len(person), dtype=np.int32)
        first = np.empty(tree.count, np.int32)
        first[person[::-1]] = rows[::-1]
        later = rows[first[person] != rows]
        sure = np.ones(len(later))
        left, right = (
            first[np.append(person[later], tree.left)],
            np.append(later, first[tree.right]),
        )
        return replace(
            self,
            dendrogram=Dendrogram(len(rows), left, right, np.append(sure, tree.height)),
            confidence=np.append(sure, self.confidence),
            party=self.party[person],
            compared=self.compared and Compared(self.compared.pairs, self.compared.node[person]),
            numbered=len(later),
        )

    def after(self, stage: str, since: float) -> Self:
        """With a first stage that took the time from `since`, by perf_counter, not yet counted."""
        seconds = time.perf_counter() - since - sum(self.run.seconds.values())
        return self.noting(seconds={stage: seconds, **self.run.seconds})

    def noting(self, **facts: object) -> Self:
        return replace(self, run=self.run.model_copy(update=facts))

    def hierarchy(self) -> Dendrogram:
        if not self.run.hierarchical:
            raise BloomlinkError(
                "This run's algorithm keeps no dendrogram. Integrate again with "
                "--algorithm pcd or --algorithm bia, or with no options."
            )
        return self.dendrogram

    def recut(self, threshold: float | None) -> Self:
        """The same merges cut at another height, in the run's unit. None is the run's first cut."""
        run, _ = self.run, self.hierarchy()
        threshold = run.first_cut if threshold is None else threshold
        if run.unit == "distance" and not 0 <= threshold <= run.floor:
            raise BloomlinkError(
                f"This run kept its merges from 0 up to {run.floor:g}. "
                "Cut within that, or integrate again with --algorithm bia."
            )
        if run.unit != "distance" and not run.floor <= threshold <= 1:
            raise BloomlinkError(
                f"This run kept no merge below {run.floor:.3g}, and none can be above 1. "
                "Cut between those, or link again with the lower --threshold."
            )
        return replace(self, threshold=threshold)

    def save(self, folder: Path) -> None:
        """The candidates are kept only beside row IDs, where `bloomlink evaluate` can use them."""
        self.dendrogram.save(folder / DENDROGRAM_FILE)
        with written(folder / ROWS_FILE) as file:
            np.savez(file, confidence=self.confidence, party=self.party)
        if self.compared and self.ids_digest:
            with written(folder / COMPARED_FILE) as file:
                np.savez(file, format=1, node=self.compared.node, **vars(self.compared.pairs))
        else:
            (folder / COMPARED_FILE).unlink(missing_ok=True)
        stored = _Stored.model_validate(self, from_attributes=True)
        with written(folder / RUN_FILE) as file:
            file.write(stored.model_dump_json().encode())

    @classmethod
    def load(cls, folder: Path) -> "Linkage":
        try:
            if (folder / RUN_FILE).is_file():
                return _load(folder)
            if (folder / INTEGRATION_FILE).is_file():
                return _migrate_integration(folder)
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
            raise BloomlinkError(
                f"{folder} holds a damaged run, or one from a newer release. "
                "Upgrade Bloomlink, or link again."
            ) from None
        raise BloomlinkError(f"{folder} holds no run. Name the --out folder of a linkage.")


def _load(folder: Path) -> Linkage:
    stored = _Stored.model_validate_json((folder / RUN_FILE).read_bytes())
    dendrogram, compared = Dendrogram.load(folder / DENDROGRAM_FILE), None
    with np.load(folder / ROWS_FILE) as rows:
        confidence, party = rows["confidence"], rows["party"]
    if (confidence.shape, party.shape) != (dendrogram.height.shape, (dendrogram.count,)):
        raise ValueError
    if (folder / COMPARED_FILE).is_file():
        with np.load(folder / COMPARED_FILE) as found:
            ends, node = np.stack([found["left"], found["right"]]), found["node"]
        if node.shape != party.shape or ((ends < 0) | (ends > node.max())).any():
            raise ValueError
        compared = Compared(Pairs(*ends), node)
    facts = {name: value for name, value in stored if name != "format"}
    return Linkage(dendrogram, confidence, party, compared=compared, **facts)


def _migrate_integration(folder: Path) -> Linkage:
    """Release 0.1.0 stored the result of `bloomlink integrate` in a format of its own."""
    stored = json.loads((folder / INTEGRATION_FILE).read_bytes())
    facts, dendrogram = stored["run"], Dendrogram.load(folder / "links.npz")
    if facts.pop("format") != 1:
        raise ValueError
    rows, algorithm = facts.pop("rows"), facts["settings"]["algorithm"]
    first_cut = facts["settings"]["threshold"]
    floor = {None: LEAST_PROBABILITY, "bia": sys.float_info.max}.get(algorithm, first_cut)
    run = Run(
        method=Method.SINGLE if algorithm else Method.AVERAGE,
        unit="distance" if algorithm else "probability",
        floor=floor,
        first_cut=first_cut,
        hierarchical=algorithm not in ("ids", "tpa"),
        parties=[PartyRun(name=name, rows=count) for name, count in rows.items()],
        search=SearchRun(candidates=facts["compared"]),
        plaintext=facts,
    )
    party = np.repeat(np.arange(len(rows), dtype=np.uint8), list(rows.values()))
    return Linkage(dendrogram, dendrogram.height, party, stored["threshold"], run)
