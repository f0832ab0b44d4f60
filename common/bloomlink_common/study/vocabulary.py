"""The fixed words of a study: schemes, hashing, kinds of field and forms of a value."""

from enum import StrEnum


class Scheme(StrEnum):
    ANCHORED = "anchored"
    DIFFUSED = "diffused"
    CLK = "clk"
    RLB = "rlb"
    ABF = "abf"

    @property
    def has_anchors(self) -> bool:
        return self in (Scheme.ANCHORED, Scheme.DIFFUSED)

    @property
    def has_one_filter(self) -> bool:
        return self in (Scheme.CLK, Scheme.RLB)


class Hashing(StrEnum):
    INDEPENDENT = "independent"
    DOUBLE = "double"
    TRIPLE = "triple"
    ENHANCED = "enhanced"


class Kind(StrEnum):
    """What a field means. Comments give the cleaned value, always in lower-case ASCII."""

    GIVEN = "given"  # letters
    MIDDLE = "middle"  # words; the filter of a middle name holds its initial only
    FAMILY = "family"  # letters
    PARENT = "parent"  # the words of a mother's or father's name
    BIRTH_DATE = "birth_date"  # eight digits, YYYYMMDD
    SEX = "sex"  # f, m or x
    STREET = "street"  # the house number, a space, the street's letters; either may be empty
    UNIT = "unit"  # a flat, box or second address line: letters and digits
    POSTCODE = "postcode"  # letters and digits
    PLACE = "place"  # the town of residence or its code: letters and digits
    REGION = "region"  # a state or county: letters and digits
    BIRTH_PLACE = "birth_place"  # letters and digits
    PHONE = "phone"  # digits
    EMAIL = "email"  # letters and digits around one @
    IDENTIFIER = "identifier"  # letters and digits
    TEXT = "text"  # any other column that a user asks for: letters and digits
    SUFFIX = "suffix"  # a name's generation: 1 for Sr or none, 2 for Jr, up to 5
    BIRTH_ORDER = "birth_order"  # one digit: 2 for the second of twins
    MOTHER_BIRTH_DATE = "mother_birth_date"  # as a birth date
    DEATH_DATE = "death_date"  # as a birth date


class Form(StrEnum):
    """A part of a value that survives some errors. A field's feature is its value in one form."""

    WHOLE = "whole"
    INITIAL = "initial"  # the first character
    HEAD = "head"  # the first three characters
    TAIL = "tail"  # the last three characters
    FRONT = "front"  # the first half
    BACK = "back"  # the second half
    ROOT = "root"  # the formal name behind a nickname, or else the name itself
    FIRST = "first"  # the first word: a parent's given name, or a house number
    LAST = "last"  # the last word: a parent's family name, or a street without its number
    YEAR = "year"
    YEAR_MONTH = "year_month"
    YEAR_DAY = "year_day"
    MONTH_DAY = "month_day"


DATES = (Kind.BIRTH_DATE, Kind.MOTHER_BIRTH_DATE, Kind.DEATH_DATE)

CATEGORIES = (Kind.SEX, Kind.SUFFIX, Kind.BIRTH_ORDER)
"""Of one character. They say little of strangers, but tell twins or a father and son apart."""

_SPELLING = (Form.INITIAL, Form.HEAD, Form.TAIL)
_HALVES = (Form.FRONT, Form.BACK)

FORMS: dict[Kind, tuple[Form, ...]] = {
    Kind.GIVEN: (Form.ROOT, *_SPELLING),
    Kind.MIDDLE: (Form.INITIAL,),
    Kind.FAMILY: _SPELLING,
    Kind.PARENT: (Form.FIRST, Form.LAST),
    **dict.fromkeys(DATES, (Form.YEAR, Form.YEAR_MONTH, Form.YEAR_DAY, Form.MONTH_DAY)),
    Kind.STREET: (Form.FIRST, Form.LAST),
    Kind.POSTCODE: (Form.HEAD,),
    Kind.PLACE: (Form.HEAD,),
    Kind.PHONE: _HALVES,
    Kind.EMAIL: _HALVES,
    Kind.IDENTIFIER: _HALVES,
}
"""The forms that each kind has, besides the whole value."""


MOST_OF_A_DATE = (Form.YEAR_MONTH, Form.YEAR_DAY, Form.MONTH_DAY)
"""Two dates that share one of these forms count as close."""


def split_feature(feature: str) -> tuple[str, Form]:
    """The field and the form of a feature written `field` or `field:form`."""
    name, _, form = feature.partition(":")
    return name, Form(form or Form.WHOLE)


HOME = (Kind.REGION, Kind.PLACE, Kind.POSTCODE, Kind.STREET, Kind.UNIT)
"""Where someone lives, from the widest part to the narrowest. All of it changes on a move."""

PERSONAL = (Kind.GIVEN, Kind.MIDDLE, Kind.BIRTH_DATE, Kind.EMAIL, Kind.IDENTIFIER, Kind.DEATH_DATE)
"""What tells the members of one household apart."""

ISSUED = (Kind.IDENTIFIER, Kind.EMAIL, Kind.PHONE)
"""What is handed out so that no two people have the same."""

TYPICAL_SURPRISE: dict[Kind, float] = {
    Kind.GIVEN: 8,
    Kind.MIDDLE: 4,
    Kind.FAMILY: 10,
    Kind.PARENT: 14,
    Kind.BIRTH_DATE: 15,
    Kind.SEX: 1,
    Kind.STREET: 20,
    Kind.UNIT: 8,
    Kind.POSTCODE: 12,
    Kind.PLACE: 7,
    Kind.REGION: 3,
    Kind.BIRTH_PLACE: 7,
    Kind.PHONE: 24,
    Kind.EMAIL: 24,
    Kind.IDENTIFIER: 28,
    Kind.TEXT: 6,
    Kind.SUFFIX: 0.1,
    Kind.BIRTH_ORDER: 0.1,
    Kind.MOTHER_BIRTH_DATE: 13,
    Kind.DEATH_DATE: 11,
}
"""-log2 of how often two strangers share a value, assumed until a file shows otherwise."""


def settles(kind: Kind, form: Form) -> bool:
    """Whether two values that share this form count as equal."""
    return form in (Form.WHOLE, Form.ROOT) or kind is Kind.MIDDLE
