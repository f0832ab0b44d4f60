"""From payloads and a release to one table for each party."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bloomlink_analyst.keys import AnalystKey
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.payload import MERGED_COLUMNS, Payload
from bloomlink_common.formats.release import Outcome, Release
from bloomlink_common.formats.row_keys import LOCATOR_BYTES
from bloomlink_common.formats.tables import hexadecimal

LINKED = {"possible": 0, "likely": 90, "sure": 99}
"""The qualities of a link, each with its least probability in percent."""
UNLINKED = {outcome.name.lower(): outcome for outcome in Outcome if outcome is not Outcome.LINKED}


@dataclass(frozen=True)
class PartyTable:
    name: str
    rows: NDArray[np.void]
    """The released rows that its payload holds."""
    kept: pl.DataFrame
    """Their kept columns."""
    counts: Integers
    """How many lines of those each has: several, where its owner numbers people."""
    missing: int
    """The released rows that its payload lacks."""

    def frame(self) -> pl.DataFrame:
        """As the analyst gets it."""
        outcome, percent = self.rows["outcome"], self.rows["percent"]
        linked = outcome == Outcome.LINKED
        grade = np.searchsorted([*LINKED.values()], percent, side="right") - 1
        words = pl.Series([*LINKED, *UNLINKED])
        columns = (
            hexadecimal(np.ascontiguousarray(self.rows["person_id"])),
            words.gather(np.where(linked, grade, outcome + (len(LINKED) - 1))),
            pl.Series(np.where(linked, percent / 100, np.nan), nan_to_null=True),
        )
        links = pl.DataFrame(dict(zip(MERGED_COLUMNS, columns, strict=True)))
        return links[np.repeat(np.arange(len(links)), self.counts)].hstack(self.kept)

    def first_lines(self) -> pl.DataFrame:
        """The kept columns of each of the `rows`."""
        return self.kept[np.cumsum(self.counts, dtype=np.int64) - self.counts]


def open_tables(
    paths: Sequence[Path], release: Release, key: AnalystKey, *, allow_missing: bool
) -> list[PartyTable]:
    """A table for each payload, in the order of the linker's parties."""
    found: dict[int, tuple[Path, PartyTable]] = {}
    for path in paths:
        party, table = _opened(Payload(path, key.opener), release)
        if party in found:
            raise BloomlinkError(
                f"{found[party][0]} and {path} are both payloads of {table.name}. "
                "Give only its latest one."
            )
        if table.missing and not allow_missing:
            raise BloomlinkError(
                f"{path} lacks {table.missing:,} of the rows of {table.name} that were linked. "
                "Ask its owner to run `owner attach` again on its whole table, as last submitted. "
                "To go on without those rows, pass --allow-missing."
            )
        found[party] = path, table
    return [found[party][1] for party in sorted(found)]


def _opened(payload: Payload, release: Release) -> tuple[int, PartyTable]:
    if payload.facts.study_digest != release.facts.study_digest:
        raise BloomlinkError(
            f"{payload.source} was sealed under another study than the one that was linked. "
            "Ask its owner to run `owner attach` with the study file that all parties agreed on."
        )
    party = _party_of(payload, release)
    rows = release.rows.compress(release.rows["party"] == party)
    places = payload.find(rows["locator"])
    if missing := int(np.count_nonzero(places < 0)):
        rows, places = rows.compress(places >= 0), places[places >= 0]
    name = release.facts.parties[party].name
    kept, counts = payload.rows(places, rows["key"])
    return party, PartyTable(name, rows, kept, counts, missing)


def _party_of(payload: Payload, release: Release) -> int:
    """A payload names no party, but its locators are those of one party's rows."""
    parties = release.facts.parties
    samples = np.frombuffer(b"".join(b"".join(party.samples) for party in parties), np.uint8)
    sampled = np.repeat(np.arange(len(parties)), [len(party.samples) for party in parties])
    for locators, owners in (
        (samples.reshape(-1, LOCATOR_BYTES), sampled),
        (release.rows["locator"], release.rows["party"]),
    ):
        if len(held := owners[payload.find(locators) >= 0]):
            return int(held[0])
    raise BloomlinkError(
        f"{payload.source} holds no row that was linked: it was sealed with the row map of another "
        "encoding. Ask its owner to run `owner attach` with the .ids file that was written with "
        "the file that it submitted."
    )
