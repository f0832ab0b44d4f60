"""Slow, obvious versions of the searches, and filters to try them on."""

import numpy as np

from bloomlink_linker.options import Options
from bloomlink_linker.search import Plan, Scan, candidates


def as_words(bits):
    return np.packbits(bits, axis=1, bitorder="little").view(np.uint64)


def as_bits(words):
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, bitorder="little")


def noisy_copies(rng, people, copies, width, flips, density=0.5):
    """Shuffled copies of random filters, each with up to a share of bits flipped, and whose."""
    person = rng.permutation(np.repeat(np.arange(people), copies))
    bits = (rng.random((people, 64 * width), np.float32) < density)[person]
    bits ^= rng.random(bits.shape, np.float32) < flips * rng.random((len(person), 1))
    return as_words(bits), person


def dice_matrix(words):
    """Every pair's Dice, or -1 where a row is absent."""
    bits = as_bits(words).astype(float)
    ones = bits.sum(axis=1)
    dice = 2 * bits @ bits.T / np.maximum(ones[:, None] + ones, 1)
    return np.where(np.outer(ones, ones) > 0, dice, -1)


def best(dice, rows, floor, keep):
    """The best of some rows by one query's Dice. The earlier of equals wins."""
    ranked = rows[np.argsort(-dice[rows], kind="stable")]
    return ranked[dice[ranked] >= floor][:keep].tolist()


def scan(words, floor, keep=64):
    dice = dice_matrix(words)
    return sorted(
        (row, other)
        for row in range(len(words))
        for other in best(dice[row], np.arange(row + 1, len(words)), floor, keep)
    )


def join(words, columns):
    keys = [tuple(key) for key in words[:, list(columns)].tolist()]
    return {
        (first, second)
        for second, key in enumerate(keys)
        for first in range(second)
        if keys[first] == key and all(key)
    }


def leaves(bits, rows, indexed, leaf_size, depth):
    """The paper's recursion, with the queries carried down beside the indexed rows."""
    own = rows[indexed[rows]]
    imbalance = np.abs(2 * bits[own].sum(axis=0, dtype=int) - len(own))
    if len(own) <= leaf_size or depth == 0 or imbalance.min() == len(own):
        return [rows]
    side = bits[rows, imbalance.argmin()]
    return [
        leaf
        for value in (0, 1)
        for leaf in leaves(bits, rows[side == value], indexed, leaf_size, depth - 1)
    ]


def everything(_found_left, _found_right, left, _right):
    return np.ones(len(left), bool)


def search(words, floor=None, *, plan=None, party=None, wanted=everything, **options):
    """Search all of the words, as one party unless told otherwise."""
    plan = plan or Plan(scans=(Scan(slice(None), floor),))
    party = np.zeros(len(words), np.uint8) if party is None else party.astype(np.uint8)
    return candidates(words, party, plan, Options(**{"threads": 1, **options}), wanted)


def listed(found):
    return list(zip(found.left.tolist(), found.right.tolist(), strict=True))


def share_found(found, expected):
    return len(set(listed(found)) & set(expected)) / len(expected)
