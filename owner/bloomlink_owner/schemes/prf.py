"""Pseudorandom functions of many inputs at once, all made of AES-256 on 16-byte blocks."""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

from bloomlink_common.arrays import Integers, Words
from bloomlink_common.runtime.kernels import kernel
from bloomlink_owner.schemes.text import Text

_BLOCK = 16
_PREFIX = 4
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


def block_cipher(key: bytes) -> CipherContext:
    """For `aes`, on one thread."""
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor()


def aes(cipher: CipherContext, blocks: Words) -> Words:
    """The block cipher applied to each pair of words."""
    flat = blocks.reshape(-1)
    # The library wants room for one block more than it writes.
    out = np.empty(len(flat) + 2, np.uint64)
    cipher.update_into(flat.view(np.uint8).data, out.view(np.uint8).data)
    return out[:-2].reshape(blocks.shape)


def draws(key: bytes, subjects: Integers, counters: Integers) -> Words:
    """Two random words for each subject and counter: (n, 2)."""
    blocks = np.empty((len(subjects), 2), np.uint64)
    blocks[:, 0] = subjects
    blocks[:, 1] = counters
    return aes(block_cipher(key), blocks)


def permutation(key: bytes, count: int) -> Integers:
    """A keyed shuffle of range(count)."""
    ranks = draws(key, np.arange(count), np.zeros(count, np.int64))[:, 0]
    return np.argsort(ranks, kind="stable")


def digests(key: bytes, text: Text) -> Words:
    """CBC-MAC of each value, after its length in four bytes and padded with zeros: (rows, 2).

    CBC-MAC is a pseudorandom function when no message begins another, which the length ensures.
    A missing value gets zeros.
    """
    cipher, lengths = block_cipher(key), text.stops - text.starts

    def chained(states: Words, rows: Integers, block: int) -> Words:
        _absorb(text.words, text.starts, lengths, rows, block, states)
        return aes(cipher, states)

    rows = np.arange(len(lengths))
    states = chained(np.zeros((len(rows), 2), np.uint64), rows, 0)
    for block in range(1, -(-(int(lengths.max(initial=0)) + _PREFIX) // _BLOCK)):
        rows = np.flatnonzero(lengths > block * _BLOCK - _PREFIX)
        later = chained(states.take(rows, axis=0), rows, block)
        states.view("V16")[rows] = later.view("V16")
    states[np.flatnonzero(lengths == 0)] = 0
    return states


@kernel
def _absorb(
    words: Words, starts: Integers, lengths: Integers, rows: Integers, block: int, states: Words
) -> None:
    """XOR one block of the message of each of `rows` (n) into `states` (n, 2)."""
    for i in range(len(rows)):
        start, length = starts[np.uint64(rows[i])], lengths[np.uint64(rows[i])]
        for half in range(2):
            at = block * _BLOCK + 8 * half - _PREFIX
            word = words[np.uint64(start + at)] & _LOW_BYTES[min(max(length - at, 0), 8)]
            if at < 0:
                word = word & ~_LOW_BYTES[_PREFIX] | np.uint64(length)
            states[i, half] ^= word
