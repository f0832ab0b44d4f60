"""Choosing blocking keys: the few that catch the most imagined errors for the fewest pairs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_common.study.vocabulary import FORMS, HOME, Form

_IMAGINED_PAIRS = 4096
_ERRORS = (0.05, 0.7)
"""The imagined pairs run from tidy to this share of their attributes wrong."""
_MOVE, _FORM_SURVIVES = 0.3, 0.5
_MOST_KEYS = 40
_PAIRS_A_RECORD = 10
_SPARE_PAIRS = 500_000
"""Small files can afford more."""
_SORTING = 0.5
"""Sorting by a key costs as much as this many pairs for each record."""


@dataclass(frozen=True, eq=False)
class Feature:
    attribute: Attribute
    form: Form
    codes: Indexes
    """Shape (records,)."""

    def __str__(self) -> str:
        return self.attribute.name + ("" if self.form is Form.WHOLE else f":{self.form}")


Key = tuple[Feature, ...]


def chosen_keys(pool: Pool) -> list[Key]:
    features = [
        Feature(attribute, form, attribute.values.form_codes(form)[attribute.codes])
        for attribute in pool.attributes.values()
        for form in (Form.WHOLE, *FORMS.get(attribute.kind, ()))
    ]
    keys: list[Key] = [(feature,) for feature in features]
    keys += [(a, b) for a, b in combinations(features, 2) if a.attribute is not b.attribute]
    chance = {feature: _chance(feature.codes) for feature in features}
    pairs = np.array([np.prod([chance[part] for part in key]) for key in keys]) * pool.count**2 / 2
    cost = pairs + _SORTING * pool.count
    agrees = _imagined(features)
    catches = np.array([np.all([agrees[part] for part in key], axis=0) for key in keys])

    budget = float(_PAIRS_A_RECORD * pool.count + min(_SPARE_PAIRS, 50 * pool.count))
    chosen: list[Key] = []
    while len(chosen) < _MOST_KEYS:
        worth = catches.sum(axis=1) / cost
        best = int(np.argmax(worth * (cost <= budget) if chosen else worth))
        if chosen and (cost[best] > budget or not worth[best]):
            break
        chosen.append(keys[best])
        budget -= cost[best]
        catches = catches[:, ~catches[best]]
    return chosen


def _chance(codes: Indexes) -> float:
    """That two records share a value."""
    counts = np.bincount(codes)[1:].astype(np.float64)
    return float(counts @ (counts - 1) + 1) / len(codes) ** 2


def _imagined(features: list[Feature]) -> dict[Feature, Flags]:
    """Whether each feature agrees, in pairs that have the gaps of real records and more errors."""
    random = np.random.default_rng(0)
    left, right = random.integers(len(features[0].codes), size=(2, _IMAGINED_PAIRS))

    def happens(chance: float | Floats) -> Flags:
        return random.random(_IMAGINED_PAIRS) < chance

    errors = np.linspace(*_ERRORS, _IMAGINED_PAIRS)
    moved = happens(_MOVE)
    wrong = {feature.attribute.name: happens(errors) for feature in features}
    agrees = {}
    for feature in features:
        same = ~wrong[feature.attribute.name]
        if feature.form is not Form.WHOLE:
            same |= happens(_FORM_SURVIVES / 2 if feature.form is Form.ROOT else _FORM_SURVIVES)
        if feature.attribute.kind in HOME:
            same &= ~moved
        agrees[feature] = (
            same & (feature.codes[left] != MISSING) & (feature.codes[right] != MISSING)
        )
    return agrees
