"""A registry, a hospital and a death register, and an analyst of the registry's people."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

import bloomlink
from bloomlink.synth import Recipe, synthesise
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Options
from bloomlink_owner.uploads.row_map import read_row_map

PARTIES = ("registry", "hospital", "deaths")
KEPT = "sex,ward,note"


def invented(rows=(400, 900, 300), names=PARTIES, seed=4):
    """Each row's `note` names it, and no linkage field does. The first party has 12 empty rows."""
    made, frames = synthesise(Recipe(rows=rows, seed=seed)), {}
    for name, frame in zip(names, made.parties.values(), strict=True):
        frame = frame.cast(pl.String)
        if not frames:
            frame = pl.concat([frame, pl.DataFrame({"id": [*"ABCDEFGHIJKL"]})], how="diagonal")
        frames[name] = frame.with_columns(
            ward=pl.format("ward {}", pl.int_range(pl.len()) % 3), note=note_of(pl.col("id"))
        )
    return frames, dict(zip(note_of(made.truth["id"]), made.truth["entity"], strict=True))


def note_of(ids):
    return "confidential " + ids


@dataclass
class Sitting:
    """What the owners do in one sitting, in one folder, through the Python calls."""

    folder: Path
    frames: dict
    study: Study

    @classmethod
    def of(cls, folder, frames, **options):
        bloomlink.analyst_keygen(folder / "analyst.private")
        bloomlink.new_secret(folder / "secret.key")
        study = bloomlink.draft(
            next(iter(frames.values())),
            recipient=folder / "analyst.public",
            out=folder / "study.toml",
            expected_rows=sum(map(len, frames.values())),
            **options,
        )
        sitting = cls(folder, frames, study)
        for party, frame in frames.items():
            bloomlink.encode(frame, study, folder / "secret.key", folder / f"{party}.enc")
            sitting.seal(party)
        return sitting

    @property
    def key(self):
        return self.folder / "analyst.private"

    @property
    def payloads(self):
        return [self.folder / f"{party}.payload" for party in self.frames]

    @property
    def uploads(self):
        return {party: self.folder / f"{party}.enc" for party in self.frames}

    def seal(self, party, frame=None, out=None, study=None):
        frame = self.frames[party] if frame is None else frame
        out = out or self.folder / f"{party}.payload"
        bloomlink.seal_payload(frame, self.folder / f"{party}.ids", study or self.study, KEPT, out)
        return out

    def link(self):
        link_uploads(self.uploads, self.study, self.folder / "linked", Options())
        return self.folder / "linked" / "recipient.result"

    def cohort_by_the_linkers_run(self, folder):
        """The notes of each cluster that has a row of the first party."""
        ids = pl.concat(read_row_map(self.folder / f"{party}.ids").ids for party in self.frames)
        linkage = Linkage.load(folder)
        rows = pl.DataFrame({"note": note_of(ids), "of": linkage.labels, "party": linkage.party})
        return clusters(rows.filter((pl.col("party") == 0).any().over("of")), "of")


def clusters(rows, column="person_id"):
    return {frozenset(notes) for notes in rows.group_by(column).agg("note")["note"]}
