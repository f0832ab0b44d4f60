"""The paper's attribute distances, for many pairs of records at once."""

from functools import reduce

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from bloomlink.integration.attributes import Attribute
from bloomlink.integration.settings import Distance
from bloomlink.integration.values import Strings
from bloomlink_common.arrays import Indexes
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.records.pairs import Pairs


def edits(left: Strings, right: Strings, bound: int | None) -> Indexes:
    """Edit distances in the shape of the pairs. Any above the bound come back as bound + 1."""
    compare = process.cdist if left.ndim == 2 else process.cpdist
    found: Indexes = compare(
        left.ravel(), right.ravel(), scorer=Levenshtein.distance, score_cutoff=bound, dtype=np.int32
    )
    return found


def attribute_distance(
    attribute: Attribute, distance: Distance, pairs: Pairs, bound: int | None
) -> Indexes:
    """The least edit distance between any two forms that the distance allows."""
    left, right = pairs.sides(attribute.codes)
    forms = _forms(attribute, distance)
    return reduce(np.minimum, (edits(one[left], other[right], bound) for one, other in forms))


def crossed_distance(one: Attribute, other: Attribute, pairs: Pairs, bound: int | None) -> Indexes:
    """The edit distance of the left record's `one` from the right record's `other`."""
    left, right = (
        one.values.spellings[one.codes[pairs.left]],
        other.values.spellings[other.codes[pairs.right]],
    )
    return edits(left, right, bound)


def _forms(attribute: Attribute, distance: Distance) -> list[tuple[Strings, Strings]]:
    match distance:
        case Distance.EDIT | Distance.REVERSAL:
            return [(attribute.values.spellings, attribute.values.spellings)]
        case Distance.PHONETIC:
            return [(attribute.values.sounds, attribute.values.sounds)]
        case Distance.TRUNCATION:
            return [(attribute.values.truncated, attribute.values.truncated)]
        case Distance.NICKNAME if attribute.kind is Kind.GIVEN:
            names = (attribute.values.spellings, attribute.values.roots)
            return [(one, other) for one in names for other in names]
        case Distance.NICKNAME:
            return _forms(attribute, Distance.EDIT)
        case Distance.NAME:
            return _forms(attribute, Distance.NICKNAME) + _forms(attribute, Distance.TRUNCATION)
