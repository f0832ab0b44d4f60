"""Blocking: the few keys that catch the most simulated pairs, and the pairs that share one."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.runtime.kernels import in_threads, kernel
from bloomlink_common.study.vocabulary import Form
from bloomlink_linker.search.pairs import PackedPairs, union
from bloomlink_owner.drafting.set_cover import greedy_cover
from bloomlink_owner.drafting.simulated_pairs import SimulatedPairs

_SEVERITY = 4
"""Plaintext has no privacy to pay with, so its keys are chosen for very faulty records."""
_PAIRS_A_RECORD = 10
_SPARE_PAIRS = 500_000
"""Small files can afford more."""
_SORTING = 0.5
"""Sorting by a key costs as much as this many pairs for each record."""
_WINDOW = 24
"""In a larger block a record meets this many on each side, so no common value costs n²."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Feature:
    attribute: Attribute
    form: Form

    def __str__(self) -> str:
        return self.attribute.name + ("" if self.form is Form.WHOLE else f":{self.form}")

    @property
    def codes(self) -> tuple[Indexes, Indexes]:
        """Each record's value, and each value's form."""
        return self.attribute.codes, self.attribute.values.form_codes(self.form)

    @property
    def u(self) -> float:
        """How often two records share it, whoever they are."""
        values, forms = self.codes
        counts = np.bincount(forms, self.attribute.counts)[1:]
        return float(counts @ (counts - 1) + 1) / len(values) ** 2


Key = tuple[Feature, ...]


def blocking_keys(pool: Pool) -> list[Key]:
    attributes = pool.attributes.values()
    features = [Feature(each, form) for each in attributes for form in each.field.forms_of_value]
    keys: list[Key] = [(feature,) for feature in features]
    keys += [
        (a, b)
        for a, b in combinations(features, 2)
        if a.attribute.field.base != b.attribute.field.base
    ]
    u = {feature: feature.u for feature in features}
    pairs = np.array([np.prod([u[part] for part in key]) for key in keys]) * pool.count**2 / 2
    costs = pairs + _SORTING * pool.count
    gaps = {each.name: [1 - each.present.mean()] for each in attributes}
    simulated = SimulatedPairs([each.field for each in attributes], gaps, _SEVERITY)
    covers = [simulated.agreeing((f.attribute.name, f.form) for f in key) for key in keys]
    budget = max(_PAIRS_A_RECORD * pool.count + min(_SPARE_PAIRS, 50 * pool.count), costs.min())
    return [keys[i] for i in greedy_cover(np.stack(covers), costs[:, None], np.array([budget]))]


def sharing_a_key(pool: Pool, keys: list[Key], threads: int | None) -> PackedPairs:
    """The distinct pairs that agree on a key, or on both names in either order."""
    names = tuple(Feature(attribute, Form.WHOLE) for attribute in pool.names or ())
    others = [key for key in keys if list(map(str, key)) != list(map(str, names))]

    def sharing(key: Key) -> PackedPairs:
        """Records are in the order of their values, so a block's neighbours are alike."""
        tagged = np.empty(len(key[0].attribute.codes), np.uint64)
        record_mask = np.uint64((1 << len(tagged).bit_length()) - 1)
        tagged = tagged[: _tag(*key[0].codes, *key[-1].codes, key is names, record_mask, tagged)]
        tagged.sort()
        pairs = np.empty(0, np.int64)
        pairs = np.empty(_pair_up(tagged, record_mask, pairs), np.int64)
        _pair_up(tagged, record_mask, pairs)
        return pairs

    return union(in_threads(sharing, filter(None, [*others, names]), threads))


@kernel
def _tag(
    values: Indexes,
    forms: Indexes,
    other_values: Indexes,
    other_forms: Indexes,
    either_order: bool,
    record_mask: np.uint64,
    tagged: Words,
) -> int:
    """Write the number of each record that has both features under a hash of them, and count."""
    count = 0
    for record in range(len(values)):
        one, other = forms[np.uint32(values[record])], other_forms[np.uint32(other_values[record])]
        if either_order:
            one, other = min(one, other), max(one, other)
        digest = (np.uint64(one) << np.uint64(32) | np.uint64(other)) * _MIXER
        digest = (digest ^ digest >> np.uint64(32)) * _MIXER
        tagged[np.uint64(count)] = digest & ~record_mask | np.uint64(record)
        count += (one != MISSING) & (other != MISSING)
    return count


@kernel
def _pair_up(tagged: Words, record_mask: np.uint64, pairs: PackedPairs) -> int:
    """Count each record's pairs with those before it in its block, and write them, given room."""
    count = before = 0
    for place in range(1, len(tagged)):
        before = min(before + 1, _WINDOW) * (tagged[place] ^ tagged[place - 1] <= record_mask)
        if len(pairs):
            for step in range(before):
                earlier = tagged[np.uint64(place - 1 - step)] & record_mask
                pairs[np.uint64(count + step)] = (
                    earlier << np.uint64(32) | tagged[place] & record_mask
                )
        count += before
    return count
