"""The rows that a standing project holds.

Each record has a slot, and slots are only ever added: a correction empties one and fills another.
What is large lies in mapped files, of which a small change reads little and rewrites nothing.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Bytes, Indexes, Integers, Levels, Words
from bloomlink_common.runtime.kernels import spans

ENTRY = np.dtype(
    [
        ("handle", "S16"),
        ("cluster_id", "S16"),
        ("born", "<i8"),  # by the project's clock; a correction keeps it
        ("issued", "<i8"),  # the cluster ID's moment, which no other ID has; 0 before the first
        ("changed", "<i8"),  # the run that gave the row this ID
    ]
)
EDGE = np.dtype(
    [
        ("pair", "<i8"),  # two slots, packed
        ("height", "<f8"),  # when its component was last clustered
        ("weight", "<f8"),  # the pairs of rows that the model counts it for
        ("cell", "<i4"),
        ("copy", "?"),
        ("strong", "?"),  # it ties its slots into one component
    ],
    align=True,
)
Entries = NDArray[np.void]
Edges = NDArray[np.void]
Marks = NDArray[np.uint32]

_COPY_ROWS = 1 << 12

GONE = 255
"""The party of an empty slot."""
VARIANT = 254
"""The party of a slot that holds a further record of a row. It has no entry and no edge."""


@dataclass
class Ledger:
    """The facts of a run that fit in a small JSON file. Lists follow the roster."""

    parties: list[str]
    no_duplicates: list[bool]
    options: dict[str, Any]
    """Those of the first run, which every later run keeps."""
    run: int = 0
    clock: int = 1
    cut: float | None = None
    """The operator's latest, in the unit of the dendrogram."""
    rows: list[int] = field(default_factory=list)
    digest_sums: list[int] = field(default_factory=list)
    fitted_run: int = 0
    """The latest run that linked everything. The remaining facts are about that."""
    fitted_rows: int = 0
    uncounted_rows: list[int] = field(default_factory=list)
    """Empty rows and surplus copies, which a model leaves out."""
    changed_rows: int = 0
    nodes: int = 0
    floors: list[float] = field(default_factory=list)
    exclusive: list[bool] = field(default_factory=list)
    caution: str | None = None

    def cut_or(self, first_cut: float) -> float:
        return first_cut if self.cut is None else self.cut

    def moments(self, count: int) -> Integers:
        self.clock += count
        return np.arange(self.clock - count, self.clock)


@dataclass
class Chunk:
    """The filters of consecutive slots."""

    start: int
    words: Words
    marks: Marks | None = None

    @property
    def stop(self) -> int:
        return self.start + len(self.words)


@dataclass
class Holdings:
    ledger: Ledger
    party: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))
    tags: Marks = field(default_factory=lambda: np.empty(0, np.uint32))
    """The first bytes of each slot's handle."""
    chunks: list[Chunk] = field(default_factory=list)
    settled: Entries = field(default_factory=lambda: np.empty(0, ENTRY))
    """Each slot's entry as of the fitted run."""
    recent_slots: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    recent: Entries = field(default_factory=lambda: np.empty(0, ENTRY))
    """The entries that came or changed since, in the order of their slots."""
    edges: Edges = field(default_factory=lambda: np.empty(0, EDGE))
    """The candidates, and each row with its copies."""
    cells: Levels = field(default_factory=lambda: np.empty((0, 0), np.int8))
    """Shape (cells, 3 + fields): two parties, a rarity, and how well each field agrees."""
    variants: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """Shape (variants, 2): each one's slot, ascending, and that of its row."""
    emptied: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """The slots whose filters are still to be erased."""

    def rows(self) -> Integers:
        """How many each party has."""
        return np.array(
            [np.count_nonzero(self.party == i) for i in range(len(self.ledger.parties))]
        )

    def live(self) -> Integers:
        """The slots of the rows."""
        return np.flatnonzero(self.party < VARIANT)

    def with_variants(self, slots: Integers) -> tuple[Integers, Indexes]:
        """Some rows' slots, which ascend, and then their variants'; and each variant's row."""
        further, own = self.variants[np.isin(self.variants[:, 1], slots)].T
        return np.append(slots, further), np.searchsorted(slots, own).astype(np.int32)

    def rows_of(self, slots: Integers) -> Integers:
        """The same slots, with its row's in place of each variant's."""
        rows, further = slots.astype(np.int64), self.party[slots] == VARIANT
        rows[further] = self.variants[np.searchsorted(self.variants[:, 0], slots[further]), 1]
        return rows

    def entries(self, slots: Integers) -> Entries:
        if not len(self.recent):
            return self.settled.take(slots)
        places = np.searchsorted(self.recent_slots, slots)
        entries = self.recent.take(places, mode="clip")
        old = np.flatnonzero(self.recent_slots.take(places, mode="clip") != slots)
        entries[old] = self.settled.take(slots[old])
        return entries

    def put(self, slots: Integers, entries: Entries) -> None:
        self.recent_slots, first = np.unique(np.append(slots, self.recent_slots), return_index=True)
        self.recent = np.concatenate([entries, self.recent]).take(first)

    def words(
        self, slots: Integers, columns: slice = slice(None), out: Words | None = None
    ) -> Words:
        """A copy of the filters in some slots."""
        if out is None:
            out = np.empty((len(slots), self.chunks[0].words[:, columns].shape[1]), np.uint64)
        for chunk in self.chunks:
            inside = np.flatnonzero((slots >= chunk.start) & (slots < chunk.stop))
            for span in spans(len(inside), _COPY_ROWS):
                out[inside[span]] = chunk.words[slots[inside[span]] - chunk.start, columns]
        return out

    def add(self, party: Bytes, words: Words, entries: Entries, variants: Indexes) -> None:
        """Some rows, whose `words` go on with their variants."""
        start = len(self.party)
        further = np.stack([len(party) + np.arange(len(variants)), variants], axis=1)
        self.variants = np.concatenate([self.variants, start + further])
        party = np.pad(party, (0, len(variants)), constant_values=VARIANT)
        entries = padded(entries, len(words))
        self.chunks.append(Chunk(start, words))
        self.party = np.append(self.party, party)
        self.tags = np.append(self.tags, tags_of(entries["handle"]))
        self.put(np.arange(start, len(self.party)), entries)

    def empty(self, slots: Integers) -> None:
        """Those of some rows, and of their variants."""
        slots = self.with_variants(slots)[0]
        self.party[slots] = GONE
        self.variants = self.variants[self.party[self.variants[:, 0]] != GONE]
        self.tags[slots] = 0
        self.emptied = np.union1d(self.emptied, slots)
        kept = self.party[self.recent_slots] != GONE
        self.recent_slots, self.recent = self.recent_slots[kept], self.recent.compress(kept)


def padded(entries: Entries, slots: int) -> Entries:
    """With a blank entry for each variant."""
    return np.append(entries, np.zeros(slots - len(entries), ENTRY))


def as_strings(rows: Bytes) -> NDArray[np.bytes_]:
    """Rows of 16 bytes in a form that NumPy can sort and compare."""
    return np.ascontiguousarray(rows).view("S16").reshape(-1)


def as_rows(strings: NDArray[Any]) -> Bytes:
    return np.ascontiguousarray(strings).view(np.uint8).reshape(-1, 16)


def tags_of(handles: NDArray[Any]) -> Marks:
    return as_rows(handles).view(np.uint32)[:, 0].copy()
