"""Sets of features, and how often people who are not the same person share one."""

from dataclasses import dataclass
from functools import cached_property

from bloomlink_common.study.vocabulary import HOME, Form, Kind, settles
from bloomlink_owner.drafting.profile import FieldProfile

_LEAST_PERSONAL = 4
"""So much of an anchor's surprise must hold at home too, or it would show who lives with whom."""
_GENERATION = 3.5
"""Relatives' birth years are closer than strangers', by about so many bits."""


@dataclass(frozen=True)
class Customs:
    """What relatives may have in common, besides a home and a family name."""

    middle: bool
    """Within a whole name, the middle may be a parent's family name."""
    email: bool


@dataclass(frozen=True)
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
        """Its surprise among the members of a household, twins and juniors aside."""
        match self.field.kind:
            case Kind.GIVEN:
                return self.surprise + 3 * self.settles  # parents avoid giving a name twice
            case Kind.BIRTH_DATE:
                return max(self.surprise - _GENERATION * (self.form is not Form.MONTH_DAY), 0)
            case Kind.MIDDLE if not self.customs.middle:
                return self.surprise
            case Kind.EMAIL if self.form is not Form.BACK:
                return 2 if self.customs.email else 8
            case Kind.IDENTIFIER if self.form is not Form.FRONT:
                return self.surprise
        return 0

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
        return Kind.GIVEN if kind is Kind.GIVEN else self.field.name


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Crowd:
    """The other people that a row could be confused with."""

    strangers: int
    relatives: float

    def collisions(self, features: Features) -> float:
        """How many of them share all these features with an average row."""
        personal = sum(feature.personal for feature in features)
        if personal < _LEAST_PERSONAL:
            return float("inf")
        rarest: dict[str, float] = {}
        for feature in features:
            rarest[feature.group] = max(rarest.get(feature.group, 0), feature.surprise)
        return float(self.strangers / 2 ** sum(rarest.values()) + self.relatives / 2**personal)


def swappable(features: Features) -> bool:
    """Whether the key stays the same when given and family names are swapped."""
    whole = {feature.field.kind for feature in features if feature.form is Form.WHOLE}
    return {Kind.GIVEN, Kind.FAMILY} <= whole
