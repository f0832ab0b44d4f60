"""The study: the public agreement on how every party encodes its records."""

import hashlib
import json
from enum import StrEnum
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

import pydantic
from pydantic import BaseModel, ConfigDict, model_validator

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.recipient import Recipient
from bloomlink_common.study.segments import Segment, SegmentKind
from bloomlink_common.study.vocabulary import (
    DATES,
    FORMS,
    Form,
    Hashing,
    Kind,
    Scheme,
    split_feature,
)

Bits = Annotated[int, pydantic.Field(ge=limits.MIN_SEGMENT_BITS, le=limits.MAX_SEGMENT_BITS)]
Weight = Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)]
Surprise = Annotated[float, pydantic.Field(ge=0, le=64)]
Share = Annotated[float, pydantic.Field(ge=0, le=1)]

KEY_BITS = 64
LOCKED_BITS = 64
DEFAULT_PIVOT_YEAR = 2026
"""For a study that names none: how release 0.1.0 read two-digit years when it came out."""


class Names(StrEnum):
    """How the words of a person's name become given, middle and family names."""

    SPLIT = "split"  # as the columns have them
    WHOLE = "whole"  # joined and split again, because some party holds one column


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Coarse(_Settings):
    """How a field follows from a finer one, for a party that has only so much of that."""

    of: str
    keep: Annotated[int, pydantic.Field(ge=-64, le=64)]
    """So many characters from the front or, if negative, from the end."""
    defaults: tuple[Annotated[str, pydantic.Field(pattern=r"^(\d\d){1,2}$")], ...] = ()
    """For a date: the endings, such as 0101, that stand for an unknown month and day, or day."""


class Field(_Settings):
    """One cleaned identifying column."""

    name: Annotated[str, pydantic.Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    kind: Kind
    surprise: tuple[Surprise, ...] = ()
    """-log2 of how often two strangers reach each level of agreement, from equal downwards."""
    gaps: Share = 0.0
    """The share of rows without a value, roughly."""
    pivot_year: Annotated[int, pydantic.Field(ge=1900, le=2199)] | None = None
    """For a date: the latest year that a year of two digits can mean."""
    coarse: Coarse | None = None
    relatives: Share | None = None
    """For an identifier: the share of relatives who carry the same one."""

    @property
    def base(self) -> str:
        """The field whose columns it is read from."""
        return self.coarse.of if self.coarse else self.name

    @property
    def forms_of_value(self) -> tuple[Form, ...]:
        """The whole, and the parts that a key may use."""
        short = self.coarse and (self.kind in DATES or abs(self.coarse.keep) < 4)
        return Form.WHOLE, *(() if short else FORMS.get(self.kind, ()))


class Filter(_Settings):
    """A Bloom filter of some fields, which becomes one segment."""

    weights: Annotated[dict[str, Weight], pydantic.Field(min_length=1)]
    """Each field's share of the bits set, or of the bits sampled."""
    bits: Bits
    hashes: Annotated[int, pydantic.Field(ge=1, le=limits.MAX_HASHES)] | None = None
    """Positions for each token. Unset, each value spreads its field's share over its tokens."""
    sample: Annotated[float, pydantic.Field(gt=0, le=1)] | None = None
    """For `rlb`: the share of the field filters' bits that the segment keeps."""
    xor: Annotated[int, pydantic.Field(ge=1, le=limits.MAX_XOR)] = 1
    """Each output bit is the XOR of this many keyed positions."""


class Anchor(_Settings):
    """Features that few people share, and the fields that only those people can compare."""

    on: Annotated[tuple[str, ...], pydantic.Field(min_length=1)]
    """Features, written `field` or `field:form`."""
    compare: tuple[str, ...] = ()
    nicknames: str | None = None
    """A given name of which it also shows whether one may be short for the other."""
    rarity: Surprise | None = None
    """In bits: how much rarer than the average key are those that owners do not withhold."""


class Study(_Settings):
    """Fields, scheme and parameters. Nothing in it is a value from the data."""

    locks: ClassVar[bool] = True

    format: Literal[1] = 1
    encoding: Literal[1] = 1
    id: Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{32}$")]
    scheme: Scheme
    expected_rows: Annotated[int, pydantic.Field(ge=1)]
    expected_people: Annotated[int, pydantic.Field(ge=1)] | None = None
    """The same rows, less those that repeat a person within a party."""
    standing: bool = False
    hashing: Hashing = Hashing.INDEPENDENT
    names: Names = Names.SPLIT
    households: Share = 0.5
    """The share of the drafter's rows that have a relative in the file, roughly."""
    locked_bits: Annotated[Bits, pydantic.Field(multiple_of=64)] = LOCKED_BITS
    recipient: Recipient | None = None
    """The analyst who gets the linked rows, in place of the owners."""
    fields: Annotated[tuple[Field, ...], pydantic.Field(min_length=1, max_length=limits.MAX_FIELDS)]
    filters: tuple[Filter, ...] = ()
    anchors: Annotated[tuple[Anchor, ...], pydantic.Field(max_length=limits.MAX_ANCHORS)] = ()

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Each field's kind, by name."""
        return {field.name: field.kind for field in self.fields}

    @property
    def keeps_parties_apart(self) -> bool:
        """Whether which of an owner's rows share an ID must follow from its own rows alone.

        With a recipient owners get no IDs, and a standing project's show changes anyway.
        """
        return not (self.standing or self.recipient)

    def field(self, name: str) -> Field:
        return self.fields[list(self.kinds).index(name)]

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """A record's segments: the filters, then each anchor's key and locked filters."""
        segments: list[Segment] = []
        shared: dict[tuple[str, ...], int] = {}

        def add(kind: SegmentKind, bits: int, features: tuple[str, ...], source: int) -> None:
            start = max((segment.stop for segment in segments), default=0)
            if kind is SegmentKind.LOCKED and not self.locks:
                start = shared.setdefault(features, start)
            segments.append(Segment(kind, bits, start, features, source))

        for number, spec in enumerate(self.filters):
            kind = SegmentKind.DIFFUSED if spec.xor > 1 else SegmentKind.PLAIN
            add(kind, spec.bits, tuple(sorted(spec.weights)), number)
        for number, anchor in enumerate(self.anchors):
            add(SegmentKind.KEY, KEY_BITS, anchor.on, number)
            for name in anchor.compare:
                add(SegmentKind.LOCKED, self.locked_bits, (name,), number)
            if anchor.nicknames:
                add(SegmentKind.TAGS, 64, (anchor.nicknames,), number)
        return tuple(segments)

    @property
    def width(self) -> int:
        """The number of 64-bit words in an encoded record."""
        return max(segment.stop for segment in self.segments)

    def unlocked(self) -> "Study":
        """The same study for one who holds every party's rows, and has nothing to hide."""
        return _Unlocked(**{name: getattr(self, name) for name in Study.model_fields})

    @cached_property
    def digest(self) -> bytes:
        """SHA-256 of a canonical form of the ID, the recipient, and all that decides a bit."""
        pivots = {field.name: field.pivot_year for field in self.fields if field.pivot_year}
        return self._digest_with({"pivot_years": pivots} if pivots else {})

    @cached_property
    def key_salt(self) -> bytes:
        """The digest less the pivot year, so that one study ID gives the same keys in any year."""
        return self._digest_with({})

    def _digest_with(self, more: dict[str, object]) -> bytes:
        settings = self.model_dump(
            mode="json",
            include={
                **dict.fromkeys(("id", "encoding", "scheme", "hashing", "names"), True),
                **dict.fromkeys(("locked_bits", "filters", "anchors", "recipient"), True),
            },
            exclude={"anchors": {"__all__": {"rarity"}}},
            exclude_none=True,
        )
        if coarse := {f.name: f.coarse.model_dump(mode="json") for f in self.fields if f.coarse}:
            settings["coarse"] = coarse
        canonical = json.dumps(
            {**settings, **more, "fields": self.kinds}, sort_keys=True, separators=(",", ":")
        )
        return hashlib.sha256(canonical.encode()).digest()

    def refuse_outgrown(self, rows: int) -> None:
        """Among many more rows than expected, anchors are common and show who shares them."""
        most = limits.MAX_STANDING_GROWTH if self.standing else limits.MAX_ROWS_OVER_EXPECTED
        if self.anchors and rows > most * max(self.expected_rows, limits.MIN_EXPECTED_ROWS):
            raise BloomlinkError(
                f"The study was drafted for {self.expected_rows:,} rows in all, and is not safe "
                f"for your {rows:,}. Send the drafter a profile from `owner describe`, or have "
                "them run `owner init` again with --expected-rows."
            )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.kinds) < len(self.fields):
            raise ValueError("two fields have the same name")
        if not self.segments:
            raise ValueError("it needs at least one filter or anchor")
        if 64 * self.width > limits.MAX_RECORD_BITS:
            raise ValueError(f"a record may take at most {limits.MAX_RECORD_BITS} bits")
        if self.scheme is Scheme.ANCHORED and self.filters:
            raise ValueError("the anchored scheme has no filter: diffused does")
        fine = {field.name: field.kind for field in self.fields if not field.coarse}
        for field in self.fields:
            if field.coarse and (fine.get(field.base) is not field.kind or not field.coarse.keep):
                raise ValueError(f"{field.name} must keep part of a fine field of its own kind")
        for segment in self.segments:
            if (segment.kind is SegmentKind.PLAIN) == self.scheme.has_anchors:
                raise ValueError(
                    "the diffused scheme needs xor of 2 or more in every filter, "
                    "and no other scheme takes xor; clk, rlb and abf take no anchors"
                )
            for feature in segment.features:
                self._check_feature(feature, forms=segment.kind is SegmentKind.KEY)
        if self.scheme.has_one_filter and len(self.filters) != 1:
            raise ValueError(f"the {self.scheme} scheme has exactly one filter")
        if self.scheme is Scheme.ABF and any(len(spec.weights) > 1 for spec in self.filters):
            raise ValueError("each filter of the abf scheme has exactly one field")
        if any((spec.sample is None) == (self.scheme is Scheme.RLB) for spec in self.filters):
            raise ValueError("the rlb scheme, and no other, takes a sample share")
        return self

    def _check_feature(self, feature: str, *, forms: bool) -> None:
        name, form = split_feature(feature)
        if name not in self.kinds:
            raise ValueError(f"a segment uses {name}, which is not among the fields")
        if form is not Form.WHOLE and not (forms and form in FORMS.get(self.kinds[name], ())):
            raise ValueError(f"{feature} is not a form that this segment can use")


class _Unlocked(Study):
    """Its records have the same keys and tags, but each field's filter just once, with no lock.

    A lock keeps distances, so they compare alike. No file can name this layout.
    """

    locks: ClassVar[bool] = False
