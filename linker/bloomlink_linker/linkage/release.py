"""What goes to a study's recipient: the rows of the cohort's people, and no others."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Bytes, Flags
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import RECIPIENT
from bloomlink_common.formats.release import (
    RELEASED_ROW,
    Outcome,
    Release,
    ReleasedParty,
    ReleaseFacts,
    write_release,
)
from bloomlink_common.formats.row_keys import as_list, row_keys
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import parse_study, study_text
from bloomlink_linker.clustering.link_quality import deciding_merges
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.results import result_path
from bloomlink_linker.summary import Summary

HANDLES_FILE = "handles.npz"

_PERCENTS = np.array([0, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100], np.uint8)
"""A probability becomes the nearest of these. Its digits would tell which fields agreed."""
_SAMPLES = 8
"""Enough that a standing project's payload still holds one after some withdrawals."""


@dataclass(frozen=True)
class Uploaded:
    """What the parties' uploads add to a linkage, so that it can be sent back or released."""

    study: Study
    handles: Bytes
    """Shape (rows, 16)."""
    empty: Flags
    """Whether each row had nothing to compare."""
    run: int

    @classmethod
    def of(cls, study: Study, handles: Bytes, linkage: Linkage, run: int) -> Self:
        assert linkage.compared
        return cls(study, handles, linkage.compared.node < 0, run)

    def save(self, folder: Path) -> None:
        """For a later cut. With the recipient's private key, it opens every row of a payload."""
        study = np.frombuffer(study_text(self.study).encode(), np.uint8)
        with written(folder / HANDLES_FILE, private=True) as file:
            np.savez(
                file, format=1, study=study, handles=self.handles, empty=self.empty, run=self.run
            )

    @classmethod
    def load(cls, folder: Path, rows: int) -> Self:
        path = folder / HANDLES_FILE
        try:
            with np.load(path) as stored:
                study = parse_study(stored["study"].tobytes(), str(path))
                if stored["format"] == 1 and len(empty := stored["empty"]) == rows:
                    return cls(study, stored["handles"], empty, int(stored["run"]))
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
            pass
        raise BloomlinkError(f"{path} is damaged, or belongs to another run. Link again.")


def save_release(linkage: Linkage, uploaded: Uploaded, person_ids: Bytes, folder: Path) -> None:
    """Write the recipient's result. `person_ids` (rows, 16) are equal within a cluster."""
    rows = by_person(released_rows(linkage, uploaded, person_ids))
    parties = (np.flatnonzero(linkage.party == n) for n in range(len(linkage.run.parties)))
    handles = [uploaded.handles[own[:_SAMPLES]] for own in parties]
    write_released(rows, linkage.summary, uploaded, handles, folder)


def released_rows(linkage: Linkage, uploaded: Uploaded, person_ids: Bytes) -> NDArray[np.void]:
    study, labels = uploaded.study, linkage.labels
    assert study.recipient
    cohort_rows = np.array(study.recipient.in_cohort(linkage.run.names))[linkage.party]
    chosen = np.flatnonzero(np.bincount(labels, cohort_rows)[labels])
    rows = np.empty(len(chosen), RELEASED_ROW)
    rows["person_id"], rows["party"] = person_ids[chosen], linkage.party[chosen]
    rows["locator"], rows["key"] = row_keys(study.digest, uploaded.handles[chosen])
    outcome, percent = _link_quality(linkage, cohort_rows, uploaded.empty)
    rows["outcome"], rows["percent"] = outcome[chosen], percent[chosen]
    return rows


def by_person(rows: NDArray[np.void]) -> NDArray[np.void]:
    """Both keys are random, so the order does not tell when a standing project's rows came."""
    keys = [rows[name][:, :8].copy().view(">u8")[:, 0] for name in ("key", "person_id")]
    return rows.take(np.lexsort(keys))


def write_released(
    rows: NDArray[np.void], summary: Summary, uploaded: Uploaded, handles: list[Bytes], folder: Path
) -> None:
    """`handles` has at least the first few of each party's."""
    study, run = uploaded.study, summary.run
    assert study.recipient
    samples = (as_list(row_keys(study.digest, own[:_SAMPLES])[0]) for own in handles)
    parties = zip(run.names, study.recipient.in_cohort(run.names), samples, strict=True)
    facts = ReleaseFacts(
        study_id=study.id,
        study_digest=study.digest,
        run=uploaded.run,
        standing=study.standing,
        parties=[ReleasedParty(name=name, in_cohort=c, samples=own) for name, c, own in parties],
        threshold=summary.threshold,
        unit=run.unit,
        hidden=run.hidden,
        caution=summary.caution,
        warnings=summary.warnings,
    )
    with written(result_path(folder, RECIPIENT)) as file:
        write_release(file, Release(facts, rows), study.recipient.public_key)


def _link_quality(linkage: Linkage, cohort_rows: Flags, empty: Flags) -> tuple[Bytes, Bytes]:
    """Each row's outcome, and its probability in percent."""
    made = int(np.count_nonzero(linkage.dendrogram.height >= linkage.threshold))
    sources = 1 << linkage.party.astype(np.int64)
    merge = deciding_merges(linkage.dendrogram, made, sources, cohort_rows)
    outcome = np.select(
        [empty, merge < 0, merge >= made],
        [Outcome.TOO_EMPTY, Outcome.NO_MATCH, Outcome.NEAR_MISS],
        Outcome.LINKED,
    )
    probability = np.append(linkage.confidence, 0)[merge]
    halfway = (_PERCENTS[1:] / 100 + _PERCENTS[:-1] / 100) / 2
    return outcome.astype(np.uint8), _PERCENTS[np.searchsorted(halfway, probability)]
