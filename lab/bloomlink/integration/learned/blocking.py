"""Blocking: the few keys that catch the most simulated pairs, and the pairs that share one."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Indexes, Integers
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.study.vocabulary import Form
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import union, unpack, within_blocks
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


@dataclass(frozen=True, eq=False)
class Feature:
    attribute: Attribute
    form: Form
    codes: Indexes
    """Shape (records,)."""

    def __str__(self) -> str:
        return self.attribute.name + ("" if self.form is Form.WHOLE else f":{self.form}")


Key = tuple[Feature, ...]


def blocking_keys(pool: Pool) -> list[Key]:
    attributes = pool.attributes.values()
    features = [
        Feature(attribute, form, attribute.values.form_codes(form)[attribute.codes])
        for attribute in attributes
        for form in attribute.field.forms_of_value
    ]
    keys: list[Key] = [(feature,) for feature in features]
    keys += [
        (a, b)
        for a, b in combinations(features, 2)
        if a.attribute.field.base != b.attribute.field.base
    ]
    u = {feature: _u(feature.codes) for feature in features}
    pairs = np.array([np.prod([u[part] for part in key]) for key in keys]) * pool.count**2 / 2
    costs = pairs + _SORTING * pool.count
    gaps = {each.name: [1 - each.present.mean()] for each in attributes}
    simulated = SimulatedPairs([each.field for each in attributes], gaps, _SEVERITY)
    covers = [simulated.agreeing((f.attribute.name, f.form) for f in key) for key in keys]
    budget = max(_PAIRS_A_RECORD * pool.count + min(_SPARE_PAIRS, 50 * pool.count), costs.min())
    return [keys[i] for i in greedy_cover(np.stack(covers), costs[:, None], np.array([budget]))]


def sharing_a_key(pool: Pool, keys: list[Key], threads: int | None) -> Pairs:
    """The distinct pairs that agree on a key, or on both names in either order."""
    columns = [[feature.codes for feature in key] for key in keys]
    if pool.names:
        given, family = (attribute.codes for attribute in pool.names)
        columns.append([np.minimum(given, family), np.maximum(given, family)])
    return Pairs(*unpack(union(in_threads(_equal_in, columns, threads))))


def _u(codes: Indexes) -> float:
    """How often two records share a value, whoever they are."""
    counts = np.bincount(codes)[1:].astype(np.float64)
    return float(counts @ (counts - 1) + 1) / len(codes) ** 2


def _equal_in(columns: list[Indexes]) -> Integers:
    """The packed pairs that have these one or two columns, and the same values in them.

    Records are in the order of their values, so neighbours in a block are alike in other ways.
    """
    records = np.flatnonzero(np.all([column != MISSING for column in columns], axis=0))
    block = columns[0][records].astype(np.int64) << 32 | columns[-1][records]
    order = np.argsort(block, kind="stable")
    return within_blocks(records[order], block[order], _WINDOW)
