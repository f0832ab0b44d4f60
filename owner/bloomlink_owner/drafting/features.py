"""Sets of features, and how often people who are not the same person share one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.arrays import Flags
from bloomlink_common.study.schema import Field
from bloomlink_common.study.vocabulary import HOME, Form, Kind, settles
from bloomlink_owner.drafting.profile import FieldProfile
from bloomlink_owner.drafting.simulated_pairs import PAIRS, percentiles
from bloomlink_owner.reading.table import MOST_SAMPLED
from bloomlink_owner.schemes.frequencies import MOST_SHARING

TWINS_AND_JUNIORS = 0.015
"""The share of a person's relatives who share keys with them, whatever the anchors."""
_LEAST_PERSONAL, _LEAST_PERSONAL_ALONE = 4, 2.5
"""So much of an anchor's surprise must hold at home too, or it would show who lives with whom.
Less will do in a study of one file, where no relative goes uncounted."""
_LEAST_SHARED_NUMBERS = 2**-8
"""Some dependants carry a relative's number even where no file shows it."""
_COSTED_PAIRS = 1024
_GENERATION = 2.75
"""Relatives' birth years are closer than strangers', by about so many bits."""


@dataclass(frozen=True)
class Customs:
    """What relatives may have in common, besides a home and a family name."""

    middle: bool
    """Within a whole name, the middle may be a parent's family name."""
    email: bool


@dataclass(frozen=True, eq=False)
class Feature:
    field: FieldProfile
    form: Form
    customs: Customs

    def __str__(self) -> str:
        return self.field.name if self.form is Form.WHOLE else f"{self.field.name}:{self.form}"

    @property
    def settles(self) -> bool:
        return settles(self.field.kind, self.form)

    @cached_property
    def surprise(self) -> float:
        return self.field.forms[self.form]

    @cached_property
    def personal(self) -> float:
        return personal_surprise(self.field, self.form, self.surprise, self.customs)

    @cached_property
    def rarity(self) -> NDArray[np.float32]:
        """For each simulated pair, its surprise as the owners will judge it."""
        parts = np.array(self.field.rarity.get(self.form) or [self.surprise], np.float32)
        return parts[(percentiles(self.field.base) * len(parts)).astype(np.int64)]

    @cached_property
    def true_rarity(self) -> NDArray[np.float32]:
        """The same for some pairs, scaled to the measured u: owners take unseen values for rare."""
        some = self.rarity[:_COSTED_PAIRS]
        scaled: NDArray[np.float32] = some + self.surprise + np.log2(np.exp2(-some).mean())
        return scaled

    @cached_property
    def group(self) -> str:
        """Features of one group go together, such as the parts of an address."""
        kind = self.field.kind
        if kind is Kind.STREET and self.form is Form.FIRST:
            return "house number"
        if kind is Kind.PHONE and self.form is Form.BACK:
            return "line number"
        if kind in (*HOME, Kind.BIRTH_PLACE, Kind.PHONE):
            return "home"
        if kind is Kind.FAMILY or (kind is Kind.PARENT and self.form is not Form.FIRST):
            return "lineage"
        if kind is Kind.EMAIL:  # an address is often spelt from its owner's name
            return "lineage" if self.form is Form.BACK else Kind.GIVEN
        return Kind.GIVEN if kind is Kind.GIVEN else self.field.base


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Crowd:
    """The other people that a row could be confused with."""

    strangers: int
    relatives: float
    apparent: float = 1
    unseen: float = 1
    """The share of strangers with one key whom no owner sees together, and so withholds."""
    alone: bool = False
    """Whether the study is of one file, whose fields show who is related."""

    def sent(self, features: Features, pairs: int = PAIRS) -> Flags:
        """The simulated pairs whose key is rare enough for their owners to send it."""
        rarity = sum((feature.rarity[:pairs] for feature in features), np.zeros(pairs, np.float32))
        return rarity >= math.log2(self.strangers / MOST_SHARING)

    def rarity(self, features: Features) -> float:
        """In bits: how much rarer the keys that are sent are than the average key."""
        shares = np.exp2(-sum(feature.true_rarity for feature in features))
        sent = self.sent(features, _COSTED_PAIRS)
        return max(round(math.log2(shares.mean() / shares[sent].mean()), 1), 0.0)

    def collisions(self, features: Features) -> tuple[float, float]:
        """How many of them share a sent key with an average row, and the share of keys sent."""
        personal = sum(feature.personal for feature in features)
        if personal < (_LEAST_PERSONAL_ALONE if self.alone else _LEAST_PERSONAL):
            return math.inf, 0.0
        rarest: dict[str, NDArray[np.float32]] = {}
        for feature in features:
            rarest[feature.group] = np.maximum(rarest.get(feature.group, 0), feature.true_rarity)
        sent = self.sent(features, _COSTED_PAIRS)
        strangers = self.strangers * np.exp2(-sum(rarest.values())) @ sent / _COSTED_PAIRS
        share = np.count_nonzero(sent) / _COSTED_PAIRS
        return float(strangers * self.unseen + share * self.relatives / 2**personal), share


def withholds_shared_keys(people: int, standing: bool, kinds: Iterable[Kind]) -> bool:
    """Whether owners withhold a key that two of their own people share.

    They do in a small study, of which a linker may know a good part and owners look at every row.
    They do not where rows come and go, nor where twins are told apart by what such keys unlock.
    """
    return people <= MOST_SAMPLED and not standing and Kind.BIRTH_ORDER not in kinds


def relatives_of(households: float, alone: bool = False) -> float:
    """The relatives of an average row in the whole study. Each party holds only some of them."""
    return min(max(4 * households, 0.05 if alone else 0.4), 2.5)


def personal_surprise(field: Field, form: Form, surprise: float, customs: Customs) -> float:
    """A feature's surprise among the members of a household, twins and juniors aside."""
    match field.kind:
        case Kind.GIVEN:
            # Parents avoid giving a name twice.
            return surprise + 3 * (settles(field.kind, form) and not field.coarse)
        case Kind.BIRTH_DATE | Kind.DEATH_DATE:
            return max(surprise - _GENERATION * (form is not Form.MONTH_DAY), 0)
        case Kind.SEX:
            return surprise
        case Kind.MIDDLE if not customs.middle:
            return surprise
        case Kind.EMAIL if form is not Form.BACK:
            return 2 if customs.email else 8
        case Kind.IDENTIFIER if form is not Form.FRONT:
            return min(surprise, -math.log2(max(field.relatives or 0, _LEAST_SHARED_NUMBERS)))
    return 0


def swappable(features: Features) -> bool:
    """Whether the key stays the same when given and family names are swapped."""
    whole = {
        feature.field.kind
        for feature in features
        if feature.form is Form.WHOLE and not feature.field.coarse
    }
    return {Kind.GIVEN, Kind.FAMILY} <= whole
