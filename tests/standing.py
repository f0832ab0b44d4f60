"""Invented owners whose files keep changing, and what a fresh run makes of them."""

import numpy as np
import polars as pl

from bloomlink.evaluation import pairwise
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table
from bloomlink_owner.uploads.row_map import read_row_map
from bloomlink_owner.uploads.update import encode_change
from tests.populations import invent

SECRET = bytes(range(32))


class Owners:
    """Each party starts with `rows` rows, and has `spare` more to add."""

    def __init__(self, folder, rows, spare, scheme=Scheme.ANCHORED, parties=2):
        frames, _ = invent(rows=(rows + spare,) * parties)
        frames = {party: frame.cast(pl.String) for party, frame in frames.items()}
        choices = Choices(scheme=scheme, standing=True, study_id="7" * 32)
        self.study = draft_study(open_table(frames["a"]), choices=choices)
        self.folder, self.rng, self.count = folder, np.random.default_rng(0), 0
        self.held = {party: frame.head(rows) for party, frame in frames.items()}
        self.spare = {party: frame.tail(spare) for party, frame in frames.items()}
        self.first = {party: self.whole(party, folder / f"{party}.enc") for party in frames}

    def whole(self, party, out, **options):
        encode_file(open_table(self.held[party]), self.study, SECRET, out, threads=1, **options)
        return out

    def change(self, party, added, others):
        """Add rows, and copy, correct and withdraw so many `others` each."""
        held, self.count = self.held[party], self.count + 1
        copied, corrected, model, gone = (
            held[part] for part in self.rng.choice(len(held), (4, others), replace=False)
        )
        new = self.spare[party].head(added)
        self.spare[party] = self.spare[party].slice(added)
        sent = pl.concat(
            [
                new,
                copied.with_columns(pl.col("id") + f"/{self.count}"),
                corrected.with_columns(model.to_series(1 + self.count % 3)),
            ]
        )
        leaving = pl.concat([corrected["id"], gone["id"]]).implode()
        self.held[party] = pl.concat([held.filter(~pl.col("id").is_in(leaving)), sent])
        out, row_map = self.folder / f"{self.count}.enc", self.folder / f"{party}.ids"
        encode_change(open_table(sent), gone["id"], self.study, SECRET, row_map, out, threads=1)
        return out

    def clusters(self, party, result):
        row_map = read_row_map(self.folder / f"{party}.ids")
        ids = dict(zip(map(bytes, row_map.handles), row_map.ids, strict=True))
        rows = zip(result.handles, result.cluster_ids, strict=True)
        return {ids[bytes(handle)]: bytes(cluster) for handle, cluster in rows}

    def agreement(self, clusters, options, cut=None):
        """The pairwise F1 of cluster IDs, by row ID, against a fresh run of the present rows."""
        fresh = self.folder / "fresh"
        files = [self.whole(party, fresh / f"{party}.enc", force=True) for party in self.held]
        link_uploads({path.stem: path for path in files}, self.study, fresh, options)
        labels = Linkage.load(fresh).recut(cut).labels
        ids = [row for file in files for row in read_row_map(file.with_suffix(".ids")).ids]
        assert sorted(ids) == sorted(clusters)
        ours = np.unique([clusters[row].hex() for row in ids], return_inverse=True)[1]
        return pairwise(ours, labels).f1


def words_by_handle(*paths):
    """The latest filter of each row in some encoded files."""
    found = {}
    for path in paths:
        with open_encoded(path) as upload:
            for batch in upload.batches():
                found |= zip(map(bytes, batch.handles), batch.words, strict=True)
    return found
