"""From encoded files to shards of whole rows, each with its variants."""

import io
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import Upload
from bloomlink_common.formats.frames import UPLOAD
from bloomlink_common.formats.upload_rules import checked_handles
from bloomlink_common.runtime.engines import is_url
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.spark.storage import Place
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.spark.stages import DRIVER, Cluster, Inbox, Sent, Shuffle, Table
from bloomlink_linker.records.compatibility import check_distinct
from bloomlink_linker.records.nodes import order_digests, with_variants
from bloomlink_linker.records.parties import Party
from bloomlink_linker.records.uploads import check_headers


class Uploaded(Table):
    row: Indexes
    """Rows are numbered party after party. A variant has its party's first, and then its own."""
    further: Flags
    """Whether the record is a variant."""
    handle: Bytes
    words: Words


@dataclass(frozen=True)
class _Piece:
    """Some whole batches of a file, which follow so many `earlier` records."""

    party: int
    stamp: object
    span: range
    earlier: int
    content: bytes = b""


class Uploads:
    def __init__(self, places: Mapping[str, Place], study: Study) -> None:
        self.study, self.places = study, tuple(places.values())
        with ExitStack() as stack:
            uploads = [
                (at.name, _upload(at, stack.enter_context(at.opened()))) for at in self.places
            ]
            check_headers(uploads, study)
        headers = [upload.header for _, upload in uploads]
        self.parties = tuple(map(Party, places, (header.no_duplicates for header in headers)))
        self.starts = np.cumsum([0, *(header.rows for header in headers)])
        self.records = [header.rows + header.variants for header in headers]

    def party_of(self, rows: Indexes) -> Bytes:
        return (np.searchsorted(self.starts, rows, side="right") - 1).astype(np.uint8)

    def read(self, cluster: Cluster) -> Shuffle:
        """Shards are ranges of the rows' digests. The notes add up to each party's sum of them."""
        spark, parties, size = cluster.context, len(self.places), sum(self.records) / cluster.shards
        # Executors read URLs themselves. A path may be the driver's alone, so it sends those.
        if seen := spark.master.startswith("local") or all(is_url(at.root) for at in self.places):
            tasks = spark.parallelize(range(parties), parties)
            checked = tasks.map(lambda party: self._validate(party, size)).collect()
        else:
            checked = in_threads(lambda party: self._validate(party, size), range(parties), None)
        digests: dict[str, bytes] = {}
        for place, (sha256, _) in zip(self.places, checked, strict=True):
            check_distinct(place.name, sha256, digests)
            digests[place.name] = sha256
        pieces = [piece for _, own in checked for piece in own]
        source = spark.parallelize(pieces, len(pieces))
        if not seen:
            sent = (spark.broadcast(self._filled(piece)) for piece in pieces)
            source = spark.union(
                [spark.range(1, numSlices=1).map(lambda _, b=b: b.value) for b in sent]
            )
        source = source.map(lambda piece: (0, (0, piece)))
        by_handle = cluster.start("Reading", self._parse, source, len(pieces))
        return cluster.stage("Uniting variants", self._unite, by_handle)

    def _validate(self, party: int, piece_rows: float) -> tuple[bytes, list[_Piece]]:
        """One pass in order, as the SHA-256 needs. It keeps nothing but the pieces' bounds."""
        place, pieces, records, earlier = self.places[party], [], 0, 0
        with place.opened() as file:
            stamp, upload, start = place.stamp(), _upload(place, file), file.tell()
            for batch in upload.batches():
                records += len(batch.words)
                if records - earlier >= piece_rows or records == self.records[party]:
                    pieces.append(_Piece(party, stamp, range(start, start := file.tell()), earlier))
                    earlier = records
        return upload.sha256, pieces

    def _filled(self, piece: _Piece) -> _Piece:
        with (place := self.places[piece.party]).opened() as file:
            file.seek(piece.span.start)
            content = UPLOAD.signature + file.read(len(piece.span))
        if place.stamp() != piece.stamp:
            raise BloomlinkError(f"{place.name} changed while it was read. Link again.")
        return replace(piece, content=content)

    def _parse(self, inbox: Inbox) -> Sent:
        [piece] = inbox.each(_Piece)
        frames = [*UPLOAD.read(io.BytesIO(piece.content or self._filled(piece).content), "")]
        handles = np.frombuffer(b"".join(f.batch.handles for f in frames), np.uint64).reshape(-1, 2)
        words = np.frombuffer(b"".join(f.batch.words for f in frames), "<u8")
        del frames
        first, stop = self.starts[piece.party : piece.party + 2].tolist()
        row = np.arange(len(handles), dtype=np.int32) + (first + piece.earlier)
        row[further := row >= stop] = first
        table = Uploaded(row, further, handles.view(np.uint8), words.reshape(len(row), -1))
        yield inbox.shard_of(handles.sum(axis=1)), table

    def _unite(self, inbox: Inbox) -> Sent:
        row, further, handle, words = table = inbox[Uploaded]
        party, home = self.party_of(row), np.arange(len(row))
        digest, totals = order_digests(words, self.study), np.zeros(len(self.places), np.uint64)
        for index, place in enumerate(self.places):
            own, more = (np.flatnonzero((party == index) & (further == f)) for f in (False, True))
            of = checked_handles(handle[own], handle[more], place.name)
            home[more], digest[own] = own[of], with_variants(digest[np.append(own, more)], of)
            totals[index] = digest[own].sum()
        yield DRIVER, totals
        # Empty rows have one digest, and would crowd a shard.
        shard = np.where(digest, inbox.shard_of(digest), row % inbox.shards)
        yield shard[home], replace(table, row=row[home])


def _upload(place: Place, file: io.BufferedReader) -> Upload:
    return Upload(UPLOAD.read(file, place.name), place.name, holds_handles=False)
