"""Sketches: a random few hundred bits of each filter, on which a round of trees is grown.

Trees and leaf scans then read a quarter of the memory, and count a quarter of the bits. Each round
samples other bits, so a pair that one sketch makes look distant has its chance in the next.
"""

import numpy as np

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, kernel, spans
from bloomlink_linker.search.filters import Filters, aligned_words, fetch_ahead

_FEWEST_WORDS = 4
_ONES = 100
"""Sparse filters get longer sketches, which hold about so many ones."""
_DENSITY_ROWS = 1024
_ROWS_IN_A_TASK = 1 << 17


def room_for_sketches(rows: int) -> Words:
    """Memory that one round after another can use: fresh pages cost more than filling them."""
    return aligned_words(rows * _FEWEST_WORDS)


def sketches_of(
    words: Words, rows: Indexes, number: int, threads: int | None = 1, room: Words | None = None
) -> Filters:
    """The sketches of the numbered round. Their row i is that of `rows[i]`."""
    width = words.shape[1]
    density = np.bitwise_count(words[rows[:_DENSITY_ROWS]]).mean()
    masks = _masks(width, min(width, max(_FEWEST_WORDS, round(_ONES / density))), number)
    size = len(rows) * len(masks)
    out = aligned_words(size) if room is None or len(room) < size else room[:size]
    out = out.reshape(len(rows), -1)
    tasks = spans(len(rows), _ROWS_IN_A_TASK)
    in_threads(lambda span: _sample_bits(words, rows[span], masks, out[span]), tasks, threads)
    return Filters(out, np.arange(len(rows), dtype=np.int32))


def _masks(width: int, length: int, number: int) -> Words:
    """Shape (length, width). Bit b of a sketch's word is bit b of one of the filter's words.

    Rounds take the bits in turn, since two that share none miss the fewest pairs together.
    """
    cycle, turn = divmod(number, width // length)
    columns = np.random.default_rng(cycle).permuted(np.tile(np.arange(width), (64, 1)), axis=1)
    chosen = columns.T[turn * length : (turn + 1) * length, None] == np.arange(width)[:, None]
    return np.packbits(chosen, axis=2, bitorder="little").copy().view(np.uint64)[..., 0].copy()


@kernel
def _sample_bits(words: Words, rows: Indexes, masks: Words, out: Words) -> None:
    for place in range(len(rows)):
        fetch_ahead(words, rows, place, 0, words.shape[1])
        row = np.uint64(rows[place])
        for word in range(len(masks)):
            bits = np.uint64(0)
            for column in range(words.shape[1]):
                bits |= words[row, column] & masks[word, column]
            out[place, word] = bits
