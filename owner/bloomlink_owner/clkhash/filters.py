"""clkhash's keys and hash functions. A filter is an integer whose highest bit is position 0."""

import hashlib
import hmac
import struct
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

from bloomlink_common import limits
from bloomlink_owner.clkhash.formats import Format, TextFormat
from bloomlink_owner.clkhash.schema import Hash, Hashing, Schema, Settings
from bloomlink_owner.secret import clkhash_keys

_CACHED_BITS = 1 << 29
"""The size of all the filters remembered for cells, and again for tokens."""

KeyPair = tuple[bytes, bytes]
CellEncoder = Callable[[str], int]


def cell_encoders(schema: Schema, secret_file: Path) -> dict[int, CellEncoder]:
    """For each column that is not ignored, a function from a cell to the bits that it sets."""
    bits = schema.clk_config.unfolded_bits
    remembered = _CACHED_BITS // (max(bits, 1024) * len(schema.features))
    return {
        column: _cell_encoder(feature.format, feature.hashing, keys, bits, remembered)
        for column, (feature, keys) in enumerate(
            zip(schema.features, _key_pairs(schema, secret_file), strict=True)
        )
        if feature.format and feature.hashing and not feature.ignored
    }


def folded(bloom: int, settings: Settings) -> bytes:
    """The filter's bytes, after XORing its two halves as often as the schema says."""
    for fold in reversed(range(settings.folds)):
        high, low = divmod(bloom, 1 << (settings.bits << fold))
        bloom = high ^ low
    return (bloom << -settings.bits % 8).to_bytes(-(-settings.bits // 8))


def _key_pairs(schema: Schema, secret_file: Path) -> list[KeyPair]:
    kdf, size = schema.clk_config.kdf, schema.clk_config.kdf.key_size
    length = 2 * size * len(schema.features)
    stream = clkhash_keys(secret_file, kdf.hash, length, kdf.salt, kdf.info)
    return list(struct.iter_unpack(f"{size}s{size}s", stream))


def _cell_encoder(
    form: Format, hashing: Hashing, keys: KeyPair, bits: int, remembered: int
) -> CellEncoder:
    encoding = form.encoding if isinstance(form, TextFormat) else "utf-8"
    missing = hashing.missing_value
    counts = cache(hashing.strategy.counts)

    @lru_cache(remembered)
    def token_bits(token: str, count: int) -> int:
        positions = _positions(hashing.hash, keys, token.encode(encoding), count, bits)
        return sum(1 << bits - 1 - position for position in set(positions))

    @lru_cache(remembered)
    def cell_bits(cell: str) -> int:
        if len(cell) > limits.MAX_CELL_CHARACTERS:
            raise ValueError
        if missing and cell == missing.sentinel:
            text = cell if missing.replace_with is None else missing.replace_with
        else:
            text = form.text(cell)
        bloom = 0
        if text:
            tokens = hashing.comparison.tokens(text)
            for part in map(token_bits, tokens, counts(len(tokens))):
                bloom |= part
        return bloom

    return cell_bits


def _positions(rule: Hash, keys: KeyPair, token: bytes, count: int, bits: int) -> Iterable[int]:
    if rule.type == "blakeHash":
        stream = b"".join(
            hashlib.blake2b(token, key=keys[0], salt=b"%d" % block).digest()
            for block in range(-(-count // 32))
        )
        return (number % bits for number in struct.unpack_from(f"<{count}H", stream))
    first = int.from_bytes(hmac.digest(keys[0], token, "sha1"))
    step = int.from_bytes(hmac.digest(keys[1], token, "md5"))
    retries = 0
    while rule.prevent_singularity and step % bits == 0:
        step = int.from_bytes(hmac.digest(keys[1], token + chr(retries).encode(), "md5"))
        retries += 1
    return ((first + i * step) % bits for i in range(count))
