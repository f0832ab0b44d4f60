"""The four schemes: what each makes of one of the study's filters."""

import math
from itertools import accumulate, pairwise

import numpy as np

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Filter, Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.schemes.bloom import Bloom, Source
from bloomlink_owner.schemes.hashing import Hasher
from bloomlink_owner.schemes.prf import permutation
from bloomlink_owner.secret import Keys

NEEDED_SHARE = 0.1
"""A diffused filter is absent when a field with this share of its weight, or more, is missing."""


def build_filter(study: Study, keys: Keys, number: int) -> Bloom:
    spec = study.filters[number]
    if spec.sample is not None:
        return _sampled(study, keys, number, spec.sample)
    if spec.xor > 1:
        return _diffused(study, keys, number)
    return _plain(study, keys, number)


def swappable(study: Study, features: tuple[str, ...]) -> tuple[str, ...]:
    """The whole given name and the whole family name among the features, if both are there."""
    given, family = (
        sorted(
            name
            for name in features
            if study.kinds.get(name) is kind and not study.field(name).coarse
        )
        for kind in (Kind.GIVEN, Kind.FAMILY)
    )
    return (given[0], family[0]) if given and family else ()


def _shares(spec: Filter) -> dict[str, float]:
    top = max(spec.weights.values())
    total = math.fsum(weight / top for weight in spec.weights.values())
    return {name: weight / top / total for name, weight in sorted(spec.weights.items())}


def _inner_bits(length: float) -> int:
    if length > limits.MAX_INNER_BITS:
        raise BloomlinkError(
            f"The study needs a Bloom filter of more than {limits.MAX_INNER_BITS:,} bits before "
            "sampling or diffusion. Draft it with fewer bits, a larger sample or a smaller xor."
        )
    return max(1, round(length))


def _hasher(study: Study, keys: Keys, number: int, name: str, length: int, share: float) -> Hasher:
    """Given and family names hash alike, so that a record that swaps them still matches."""
    spec = study.filters[number]
    names = swappable(study, tuple(spec.weights))
    key = keys.derive("filter", number, "tokens", names[0] if name in names else name)
    return Hasher(key, length, share, spec.hashes, study.hashing)


def _plain(study: Study, keys: Keys, number: int) -> Bloom:
    """The CLK of Schnell et al. With one field it is their attribute-level filter, ABF."""
    spec = study.filters[number]
    sources = (
        Source(name, _hasher(study, keys, number, name, spec.bits, share), np.arange(spec.bits))
        for name, share in _shares(spec).items()
    )
    return Bloom(tuple(sources), -(-spec.bits // 64))


def _sampled(study: Study, keys: Keys, number: int, sample: float) -> Bloom:
    """The record-level filter of Durham et al., RLB: bits sampled from field filters, shuffled."""
    spec = study.filters[number]
    shares = _shares(spec)
    shuffled = permutation(keys.derive("filter", number, "shuffle"), spec.bits)
    ends = [round(spec.bits * share) for share in accumulate(shares.values(), initial=0.0)]
    sources = []
    for name, (start, stop) in zip(shares, pairwise(ends), strict=True):
        length = _inner_bits((stop - start) / sample)
        kept = permutation(keys.derive("filter", number, "sample", name), length)[: stop - start]
        places = np.full(length, -1)
        places[kept] = shuffled[start:stop]
        sources.append(Source(name, _hasher(study, keys, number, name, length, 1.0), places))
    return Bloom(tuple(sources), -(-spec.bits // 64))


def _diffused(study: Study, keys: Keys, number: int) -> Bloom:
    """A CLK of bits × xor positions, dealt by a keyed shuffle into one group for each output bit.

    No position feeds two output bits, so XORing outputs together cancels nothing.
    """
    spec = study.filters[number]
    words, length = -(-spec.bits // 64), _inner_bits(spec.bits * spec.xor)
    layer, bit = np.divmod(permutation(keys.derive("filter", number, "shuffle"), length), spec.bits)
    places = layer * words * 64 + bit
    shares = _shares(spec)
    names = swappable(study, tuple(shares))
    # Diffusion magnifies any difference, so swapped names must weigh exactly the same.
    evened = shares | dict.fromkeys(names, sum(shares[name] for name in names) / 2)
    sources = (
        Source(
            name,
            _hasher(study, keys, number, name, length, evened[name]),
            places,
            needed=round(share, 9) >= NEEDED_SHARE,
        )
        for name, share in shares.items()
    )
    return Bloom(tuple(sources), words, spec.xor)
