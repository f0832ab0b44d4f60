"""What is measured on the file for the page. None of it is a value from the data."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.agreement import DIFFERENT, FAR
from bloomlink_common.study.schema import Study
from bloomlink_common.study.segments import SegmentKind
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.cleaning.coarse_values import with_coarse_fields
from bloomlink_owner.drafting.estimate_u import levels_of
from bloomlink_owner.drafting.exposure import Exposure, measure_exposure
from bloomlink_owner.drafting.sample import Sample
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.table import MOST_SAMPLED
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret import SECRET_BYTES, Secret
from bloomlink_owner.uploads.probe import probe_digest

_MEASURING_KEY = Secret(bytes(SECRET_BYTES))
"""Any secret makes the same keys equal, and the keys made with this one are only counted."""


@dataclass(frozen=True)
class KeySharing:
    people: int
    """Among the rows that were counted."""
    sharing: int
    """Those who would send a key that another of them sends too."""
    sampled: bool
    exposure: Exposure


@dataclass(frozen=True)
class Facts:
    source: str
    rows: int
    people: int
    columns: dict[str, list[str]]
    """For each of the study's fields, the headers of the columns that it is read from."""
    beside: dict[str, list[str]]
    """The same for the person numbers, and for each role of further values."""
    id_column: str | None
    other_columns: int
    keys: KeySharing | None
    """None under a scheme that has no keys."""
    refusal: str | None
    """Why `owner encode` would refuse this study."""
    software: str
    """The digest of the fixed test records, under a key that is no secret."""


def measure(table: Table, study: Study) -> Facts:
    headers = table.source.columns
    places = {each.base: table.columns.get(table.supplier(each) or "", []) for each in study.fields}
    beside = table.beside(study.fields)
    used = {table.id_column, *chain(*places.values(), *beside.values())} - {None}
    keys = _key_sharing(table, study) if study.anchors else None
    refusal = keys.exposure.objection if keys else None
    try:
        study.refuse_outgrown(table.people)
    except BloomlinkError as error:
        refusal = str(error)
    return Facts(
        source=table.source.name,
        rows=table.rows,
        people=table.people,
        beside={role: [headers[place] for place in listed] for role, listed in beside.items()},
        columns={name: [headers[place] for place in listed] for name, listed in places.items()},
        id_column=None if table.id_column is None else headers[table.id_column],
        other_columns=len(headers) - len(used),
        keys=keys,
        refusal=refusal,
        software=probe_digest(study, _MEASURING_KEY).hex(),
    )


def _key_sharing(table: Table, study: Study) -> KeySharing:
    """Encode the rows as `owner encode` would, and look for one key in two people's records."""
    exposure = measure_exposure(table, study, _MEASURING_KEY)
    drawn = table.sample_people(study.fields, study.names, MOST_SAMPLED, standing=study.standing)
    sample = Sample.of(with_coarse_fields(drawn.usual, study.fields), study.fields)
    person, rows = _persons(sample, table.people), pl.concat([drawn.usual, drawn.variants])
    person = np.append(person, person[drawn.of])
    records = Encoder(study, _MEASURING_KEY, None, [exposure.frequencies]).encode(rows)
    shares = np.zeros(len(rows), np.bool_)
    for segment in (each for each in study.segments if each.kind is SegmentKind.KEY):
        keys = records[:, segment.start]
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        mixed = np.bincount(group, person != person[first][group]) > 0
        shares |= mixed[group] & (keys != 0)
    people, sharing = len(np.unique(person)), len(np.unique(person[shares]))
    return KeySharing(people, sharing, table.people > MOST_SAMPLED, exposure)


def _persons(sample: Sample, rows: int) -> Integers:
    """For each row, the first row of its person, erring towards more people.

    Resemblance alone takes twins and juniors for one person, and they are the most exposed. So a
    row whose given name or birth date is far from the first row's stands for someone else.
    """
    first = sample.persons(rows)
    own = np.arange(len(first))
    apart = np.zeros(len(first), np.bool_)
    for field, filters in sample.filters.items():
        if field.kind in (Kind.GIVEN, Kind.BIRTH_DATE):
            apart |= np.isin(levels_of(filters, own, first), (FAR, DIFFERENT))
    return np.where(apart, own, first)
