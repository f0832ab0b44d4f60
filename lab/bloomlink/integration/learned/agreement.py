"""How closely two records agree on each attribute, in the levels that the linker's model takes."""

import numpy as np

from bloomlink.integration.attributes import Attribute, Pool
from bloomlink.integration.learned.edit_distance import edits_apart
from bloomlink.integration.values import MISSING
from bloomlink_common.arrays import Flags, Indexes, Levels
from bloomlink_common.study.agreement import CLOSE, DIFFERENT, EQUAL, FAR, NEAR, UNKNOWN
from bloomlink_common.study.vocabulary import CATEGORIES, DATES, Form, Kind
from bloomlink_linker.records.pairs import Pairs

_SPOKEN = (Kind.GIVEN, Kind.FAMILY)


def fill_levels(pool: Pool, pairs: Pairs, levels: Levels) -> None:
    """`levels` has the shape (pairs, attributes)."""
    found = {
        name: _levels(attribute, *pairs.sides(attribute.codes))
        for name, attribute in pool.attributes.items()
    }
    if pool.names:
        _mend_reversals(*pool.names, pairs, found["given"], found["family"])
    levels[:] = np.column_stack(list(found.values()))


def _mend_reversals(
    given: Attribute, family: Attribute, pairs: Pairs, by_given: Levels, by_family: Levels
) -> None:
    """Where one record's names are the wrong way round, compare them crosswise."""
    first, other_first = pairs.sides(given.codes)
    last, other_last = pairs.sides(family.codes)
    crossed = ((first == other_last) & (first != MISSING)) | (
        (last == other_first) & (last != MISSING)
    )
    unlike = [(level > NEAR) | (level == UNKNOWN) for level in (by_given, by_family)]
    at = np.flatnonzero(crossed & unlike[0] & unlike[1])
    one = _levels(given, first[at], other_last[at])
    two = _levels(given, last[at], other_first[at])
    # The name that crosses counts as what most records call it. The other may be a twin's.
    shared = np.where(one == EQUAL, first[at], last[at])
    turned = (family.counts[shared] >= given.counts[shared]) == (one == EQUAL)
    by_given[at], by_family[at] = np.where(turned, two, one), np.where(turned, one, two)


def _levels(attribute: Attribute, left: Indexes, right: Indexes) -> Levels:
    known = (left != MISSING) & (right != MISSING)
    levels: Levels = known * np.int8(EQUAL - UNKNOWN) + np.int8(UNKNOWN)
    at = np.flatnonzero(known & (left != right))
    levels[at] = (
        DIFFERENT
        if attribute.kind in CATEGORIES or _is_initial(attribute)
        else _unequal(attribute, left.take(at), right.take(at))
    )
    return levels


def _is_initial(attribute: Attribute) -> bool:
    return attribute.field.coarse is not None and attribute.field.coarse.keep == 1


def _unequal(attribute: Attribute, left: Indexes, right: Indexes) -> Levels:
    def same(form: Form) -> Flags:
        codes = attribute.values.form_codes(form)
        own = codes.take(left)
        return np.equal(own, codes.take(right)) & (own > MISSING)

    apart = edits_apart(attribute.values.text, left, right)
    sizes = attribute.values.lengths.take(left), attribute.values.lengths.take(right)
    shorter, longer = np.minimum(*sizes), np.maximum(*sizes)
    close = (apart == 1) & (longer >= 3)
    near = (apart <= np.maximum(2, longer // 5)) & (longer >= 5)
    far = 2 * apart <= longer
    # One value is the other with letters left out: an initial, a cut, half of a double name.
    near |= (apart == longer - shorter) & ((shorter >= 4) | same(Form.INITIAL))
    if attribute.kind in _SPOKEN:
        at = np.flatnonzero(~near & ((4 * apart <= 3 * longer) | (longer <= 4)))
        near[at] = attribute.values.sound_alike(left[at], right[at])
    match attribute.kind:
        case Kind.GIVEN:
            close |= same(Form.ROOT) | attribute.values.are_nicknames(left, right)
        case Kind.MIDDLE:
            close |= (shorter == 1) & same(Form.INITIAL)
        case Kind.PARENT:
            close |= same(Form.FIRST) & same(Form.LAST) & (apart == longer - shorter)
        case Kind.STREET:
            near |= same(Form.LAST)
        case kind if kind in DATES and not attribute.field.coarse:
            far = near | same(Form.YEAR) | same(Form.MONTH_DAY)
            near &= same(Form.YEAR) | same(Form.MONTH_DAY)
    steps = [
        reached * np.int8(level - DIFFERENT)
        for reached, level in ((close, CLOSE), (near, NEAR), (far, FAR))
    ]
    levels: Levels = np.minimum.reduce(steps) + np.int8(DIFFERENT)
    return levels
