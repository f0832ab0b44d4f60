"""Dropping the hopeless among millions of blocked pairs, before any edit distance is worked out.

Most are relatives and namesakes. A pair's *outline* is how many forms of each field its records
share, which one glance at each shows. A scored sample says which outlines never turn out to match.
"""

import numpy as np
from numpy.typing import NDArray

from bloomlink.integration.attributes import Pool
from bloomlink.integration.values import MISSING
from bloomlink_common.runtime.kernels import in_threads, kernel, popcount, spans
from bloomlink_linker.comparison import Comparator
from bloomlink_linker.model.field_model import FieldModel
from bloomlink_linker.records.nodes import Nodes, Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import PackedPairs, unpack
from bloomlink_linker.search.simd import prefetch

Marks = NDArray[np.uint32]
Outlines = NDArray[np.uint32]

MOST_UNSCREENED = 1_500_000

_SAMPLE = 300_000
_FEWEST_SEEN, _HOPELESS = 10, 2e-4
"""An outline is dropped if the sample has so many pairs of it, with a lower mean probability."""
_OUTLINE_BITS = 20
_FORM_BITS, _MOST_FORMS = 6, 5
_LOWEST = sum(1 << _FORM_BITS * place for place in range(_MOST_FORMS))
_HIGHEST = _LOWEST << _FORM_BITS - 1
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PAIRS_IN_A_TASK = 1 << 17


def screened(
    pool: Pool,
    nodes: Nodes,
    rows: Rows,
    comparator: Comparator,
    blocked: PackedPairs,
    threads: int | None,
) -> tuple[FieldModel, PackedPairs]:
    """The model that a sample of the pairs of records shows, and the pairs that might match."""
    step, marks = len(blocked) // _SAMPLE, _marks(pool)
    given, family = [list(pool.attributes).index(each.name) for each in pool.names or ()] or [0, 0]

    def outlines(pairs: PackedPairs) -> Outlines:
        found = np.empty(len(pairs), np.uint32)
        _outline(marks, pairs, given, family, found)
        return found

    sample = blocked[::step].copy()
    pairs = Pairs(*Pairs(*unpack(sample)).sides(rows.of_records()))
    apart = pairs.left != pairs.right
    pairs, seen = pairs[apart], outlines(sample[apart])
    vectors = comparator.compare(pairs, threads)
    model = FieldModel.fit(nodes, comparator, pairs, vectors, sampled=1 / step)
    probability = model.judge(nodes, comparator, pairs, vectors)[0]
    count, matches = (np.bincount(seen, each, 1 << _OUTLINE_BITS) for each in (None, probability))
    hopeful = (count < _FEWEST_SEEN) | (matches > _HOPELESS * count)

    def kept(span: slice) -> PackedPairs:
        return blocked[span].compress(hopeful.take(outlines(blocked[span])))

    return model, np.concatenate(in_threads(kept, spans(len(blocked), _PAIRS_IN_A_TASK), threads))


def _marks(pool: Pool) -> Marks:
    """Shape (records, attributes): a few bits of a hash of each form of a value, or 0 for a gap."""
    columns = []
    for attribute in pool.attributes.values():
        marks = np.full(len(attribute.values), 1 << 31, np.uint32)
        for place, form in enumerate(attribute.field.forms_of_value[:_MOST_FORMS]):
            digest = attribute.values.form_codes(form).view(np.uint32) * np.uint32(0x9E3779B1)
            marks |= digest >> 32 - _FORM_BITS << _FORM_BITS * place
        marks[MISSING] = 0
        columns.append(marks.take(attribute.codes))
    return np.stack(columns, axis=1)


@kernel
def _outline(marks: Marks, pairs: PackedPairs, given: int, family: int, found: Outlines) -> None:
    """A hash of each pair's counts of unequal forms, and of whether its names cross."""
    for pair in range(len(pairs)):
        prefetch(marks, (pairs[min(pair + 16, len(pairs) - 1)] & 0xFFFFFFFF) * marks.shape[1])
        a, b = np.uint64(pairs[pair] >> 32), np.uint64(pairs[pair] & 0xFFFFFFFF)
        outline = ((marks[a, given] ^ marks[b, family]) & 0xFFF == 0) | (
            (marks[a, family] ^ marks[b, given]) & 0xFFF == 0
        )
        digest = np.uint64(outline)
        for field in range(marks.shape[1]):
            differ = np.int64(marks[a, field] ^ marks[b, field])
            # Adding to a form's lower bits carries into its highest, unless all are zero.
            forms = ((differ & _HIGHEST - _LOWEST) + (_HIGHEST - _LOWEST) | differ) & _HIGHEST
            shown = (marks[a, field] & marks[b, field]) >> 31
            digest = (digest + np.uint64(shown * (1 + popcount(np.uint64(forms))))) * _MIXER
        found[pair] = digest >> np.uint64(64 - _OUTLINE_BITS)
