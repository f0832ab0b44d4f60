"""Values become tokens: small numbers that stand for a bigram, or for a character at a place.

A value's tokens share its field's insertions. A *piece* is a token together with the number of
parts into which they are divided, and so sets the same bits wherever it occurs in a field.
"""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers
from bloomlink_common.runtime.kernels import kernel
from bloomlink_common.study.vocabulary import CATEGORIES, DATES, Kind
from bloomlink_owner.schemes.text import Text

LONGEST = 63
"""Later characters of a value make no tokens."""

_ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
_SYMBOLS = np.full(256, len(_ALPHABET), np.uint8)
_SYMBOLS[list(_ALPHABET)] = range(len(_ALPHABET))
_PAD, _ZERO, _BASE = 0, _ALPHABET.index(b"0"), 40
_PLACED = _BASE * _BASE
_TOKENS = _PLACED + LONGEST * _BASE
_PARTS = 2 * (LONGEST + 1) + 1

_BIGRAMS, _INITIAL, _CODE, _CODE_FROM_END, _NAME_OR_CODE, _DATE, _STREET = range(7)
_RULES = {
    Kind.MIDDLE: _INITIAL,
    **dict.fromkeys(CATEGORIES, _INITIAL),
    Kind.POSTCODE: _CODE,
    Kind.IDENTIFIER: _CODE,
    Kind.PHONE: _CODE_FROM_END,  # so that a dialling prefix shifts nothing
    Kind.PLACE: _NAME_OR_CODE,
    Kind.REGION: _NAME_OR_CODE,
    Kind.BIRTH_PLACE: _NAME_OR_CODE,
    **dict.fromkeys(DATES, _DATE),
    Kind.STREET: _STREET,
}


@dataclass(frozen=True)
class Pieces:
    """Row i has the pieces `held[starts[i]:starts[i + 1]]`, which index `tokens` and `parts`."""

    starts: Integers
    held: Indexes
    tokens: Integers
    parts: Integers

    @property
    def present(self) -> Flags:
        return self.starts[1:] > self.starts[:-1]


def tokenise(text: Text, kind: Kind) -> Pieces:
    starts = np.zeros(len(text.starts) + 1, np.int64)
    held = np.empty(len(text.characters) + len(starts), np.int32)
    _tokenise(
        np.frombuffer(text.characters.translate(_SYMBOLS.tobytes()), np.uint8),
        text.starts,
        text.stops,
        _RULES.get(kind, _BIGRAMS),
        starts,
        held,
        np.empty(LONGEST + 2, np.int64),
        np.full(_TOKENS, -1, np.int64),
    )
    held = held[: starts[-1]]
    codes = np.empty(len(held), np.int64)
    count = _renumber(held, np.zeros(_PARTS * _TOKENS, np.int32), codes)
    parts, tokens = np.divmod(codes[:count], _TOKENS)
    return Pieces(starts, held, tokens, parts)


@kernel
def _tokenise(
    symbols: Bytes,
    firsts: Integers,
    stops: Integers,
    rule: int,
    starts: Integers,
    held: Indexes,
    found: Integers,
    last_row: Integers,
) -> None:
    """Fill `starts` (rows + 1) and `held` with each row's distinct pieces, as codes.

    `found` is room for one value's tokens, and `last_row` (tokens) tells repeats.
    """
    total = 0
    for row in range(len(firsts)):
        start = firsts[row]
        stop = min(stops[row], start + LONGEST)
        if rule == _DATE and stop - start == 8:
            count = _date_tokens(symbols, start, found)
        else:
            count = _spelling_tokens(symbols, start, stop, rule, found)
        first, placed = total, 0
        for i in range(count):
            token = np.uint64(found[i])
            held[np.uint64(total)] = token
            new = last_row[token] != row
            last_row[token] = row
            total += new
            placed += new & (found[i] >= _PLACED)
        # A house number and its street's name get half each, however long they are.
        spelt = total - first - placed
        halves = 2 if placed and spelt else 1
        for i in range(first, total):
            code = held[np.uint64(i)]
            held[np.uint64(i)] = code + halves * (placed if code >= _PLACED else spelt) * _TOKENS
        starts[row + 1] = total


@kernel
def _spelling_tokens(symbols: Bytes, start: int, stop: int, rule: int, found: Integers) -> int:
    """Positional tokens for the front of a value, and padded bigrams for the words after it."""
    front = start
    if rule == _INITIAL:
        front = stop = min(start + 1, stop)
    elif rule == _STREET:
        while front < stop and symbols[front] != _PAD:
            front += 1
    elif rule == _NAME_OR_CODE:
        while front < stop and symbols[front] >= _ZERO:
            front += 1
        front = stop if front == stop else start
    elif rule != _BIGRAMS:
        front = stop
    count = 0
    for at in range(start, front):
        place = front - 1 - at if rule == _CODE_FROM_END else at - start
        found[np.uint64(count)] = _PLACED + place * _BASE + symbols[np.uint64(at)]
        count += 1
    before = _PAD
    for at in range(front, stop):
        symbol = int(symbols[np.uint64(at)])
        found[np.uint64(count)] = before * _BASE + symbol
        count += before + symbol != _PAD
        before = symbol
    found[count] = before * _BASE
    return count + (before != _PAD)


@kernel
def _date_tokens(symbols: Bytes, start: int, found: Integers) -> int:
    """Seven tokens: the decade, the year in it, the four digits of month and day, and the month.

    The digits do not say whether they are the day's or the month's, so swapping those two
    changes one token, as a wrong digit does.
    """
    for i in range(8):
        found[8 + i] = min(max(int(symbols[start + i]) - _ZERO, 0), 9)
    found[0] = 100 * found[8] + 10 * found[9] + found[10]
    found[1] = 1000 + found[11]
    for place in range(2):
        month, day = found[12 + place], found[14 + place]
        found[2 + place] = 1010 + 20 * place + month
        found[4 + place] = 1010 + 20 * place + day + 10 * (day == month)
    found[6] = 1100 + 10 * found[12] + found[13]
    return 7


@kernel
def _renumber(held: Indexes, numbers: Indexes, codes: Integers) -> int:
    """Replace the codes in `held` by indexes into the distinct `codes`, and count those."""
    count = 0
    for i in range(len(held)):
        code = np.uint64(held[i])
        if not numbers[code]:
            codes[count] = held[i]
            count += 1
            numbers[code] = count
        held[i] = numbers[code] - 1
    return count
