"""The elements of a FHIR Patient, as columns whose headers the rest of the reading knows.

A patient may have several names, addresses, contact points and identifiers. Each list is put in
order, with the official or home entry first and those whose period has ended last.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

_TEXT, _TEXTS = pl.String, pl.List(pl.String)


def _entries(**elements: Any) -> pl.List:
    return pl.List(pl.Struct({"use": _TEXT, "period": pl.Struct({"end": _TEXT}), **elements}))


SCHEMA: dict[str, Any] = {
    "resourceType": _TEXT,
    "id": _TEXT,
    "name": _entries(text=_TEXT, family=_TEXT, given=_TEXTS, suffix=_TEXTS),
    "gender": _TEXT,
    "birthDate": _TEXT,
    "address": _entries(text=_TEXT, line=_TEXTS, city=_TEXT, state=_TEXT, postalCode=_TEXT),
    "telecom": _entries(system=_TEXT, value=_TEXT, rank=pl.Int64),
    "identifier": _entries(
        system=_TEXT, value=_TEXT, type=pl.Struct({"coding": pl.List(pl.Struct({"code": _TEXT}))})
    ),
    "multipleBirthBoolean": pl.Boolean,
    "multipleBirthInteger": pl.Int64,
    "deceasedDateTime": _TEXT,
}

_USES = {"official": 0, "home": 0, "usual": 1, "mobile": 1}
_UNSTATED_USE = 2
_USES |= {"work": 3, "billing": 3, "secondary": 3, "temp": 3, "nickname": 4, "anonymous": 5}
_PAST = 10
_USES |= {"maiden": _PAST, "old": _PAST}
_IDENTIFIERS = {
    "ssn": ("SS", r"us-ssn$|2\.16\.840\.1\.113883\.4\.1$"),
    "national_id": ("NI", "/(cpf|bsn)$|codicefiscale$"),
    "health_card": ("MC", "nhs-number$|/cns$|us-mbi$|us-medicare$|kvid-10$|/ihi/"),
    "passport": ("PPN", "/sid/passport-"),
    "drivers_license": ("DL", r"2\.16\.840\.1\.113883\.4\.3\."),
    "mrn": ("MR", "/mrn$"),
}
"""Each column's type in HL7's table 0203, and a pattern of its systems."""

_USE, _SYSTEM, _VALUE = pl.col("use"), pl.col("system"), pl.col("value")


def patient_rows(resources: pl.DataFrame) -> pl.DataFrame:
    """A row of text for each Patient, given their elements in the `SCHEMA`."""
    patients = resources.with_row_index("row")
    rows = patients.select(
        "row",
        "id",
        birth_date="birthDate",
        sex="gender",
        multiple_birth=pl.coalesce("multipleBirthBoolean", pl.col("multipleBirthInteger") > 0),
        birth_order="multipleBirthInteger",
        date_of_death="deceasedDateTime",
    )
    parts = [*_names(patients), *_addresses(patients), *_numbers(patients)]
    for part in parts:
        rows = rows.join(part, on="row", how="left", maintain_order="left")
    return rows.drop("row").cast(pl.String)


def _ranked(patients: pl.DataFrame, element: str, *ties: str) -> pl.DataFrame:
    """Each entry of a list beside its patient's `row`, the most current first."""
    entries = patients.select("row", element).explode(
        element, empty_as_null=False, keep_nulls=False
    )
    entries = entries.unnest(element)
    ended = pl.col("period").struct.field("end").is_not_null()
    rank = _USE.replace_strict(_USES, default=_UNSTATED_USE).fill_null(_UNSTATED_USE)
    past = ended | (rank == _PAST)
    return entries.sort("row", past, *ties, rank, nulls_last=True, maintain_order=True)


def _nth(entries: pl.DataFrame, place: int, columns: Mapping[str, pl.Expr | str]) -> pl.DataFrame:
    """Some columns of each patient's entry at this place, counted from 0."""
    row = pl.col("row")
    there = row.ne_missing(row.shift(place + 1)) & (row == row.shift(place))
    return entries.filter(there).select("row", **columns)


def _names(patients: pl.DataFrame) -> list[pl.DataFrame]:
    given = pl.col("given").list
    bare = given.first().is_null() & pl.col("family").is_null()
    text = pl.when(bare).then("text").str.replace(r"^([^,]+), *(.+)$", "$2 $1").str.strip_chars()
    names = _ranked(patients, "name").with_columns(
        first=pl.coalesce(given.first(), text.str.extract(r"^(\S+)")),
        middle=pl.coalesce(_joined(given.slice(1)), text.str.extract(r"^\S+\s+(.+)\s+\S+$")),
        family=pl.coalesce("family", text.str.extract(r"\s(\S+)$")),
    )
    names = names.filter(pl.col("first").is_not_null() | pl.col("family").is_not_null())
    later = names.filter(pl.col("row") == pl.col("row").shift())
    maiden = _USE.eq_missing("maiden")
    current = {"given_name": "first", "middle_name": "middle", "family_name": "family"}
    former = {"former_given_name": "first", "former_family_name": "family"}
    return [
        _nth(names, 0, {**current, "name_suffix": _joined(pl.col("suffix"))}),
        _nth(later.filter(maiden), 0, {"maiden_name": "family"}),
        _nth(later.filter(~maiden), 0, former),
        _nth(later.filter(~maiden), 1, {f"{header}_2": part for header, part in former.items()}),
    ]


def _addresses(patients: pl.DataFrame) -> list[pl.DataFrame]:
    addresses, lines = _ranked(patients, "address"), pl.col("line").list
    columns: dict[str, pl.Expr | str] = {
        "street_address": pl.coalesce(lines.first(), "text"),
        "apartment": _joined(lines.slice(1)),
        "city": "city",
        "state": "state",
        "postal_code": "postalCode",
    }
    return [
        _nth(addresses, 0, columns),
        _nth(addresses, 1, {f"previous_{header}": part for header, part in columns.items()}),
        _nth(addresses, 2, {f"previous_{header}_2": part for header, part in columns.items()}),
    ]


def _numbers(patients: pl.DataFrame) -> list[pl.DataFrame]:
    points = _ranked(patients, "telecom", "rank").drop_nulls("value")
    parts = [
        _nth(points.filter(_SYSTEM.is_in(systems)), place, {header + ending: _VALUE})
        for header, systems in (("phone", ["phone", "sms"]), ("email", ["email"]))
        for place, ending in enumerate(("", "_2", "_3"))
    ]
    identifiers = _ranked(patients, "identifier").drop_nulls("value")
    code = pl.col("type").struct.field("coding").list.first().struct.field("code")
    for header, (kind, systems) in _IDENTIFIERS.items():
        found = ((code == kind) | _SYSTEM.str.contains(f"(?i){systems}")).fill_null(False)
        parts.append(_nth(identifiers.filter(found), 0, {header: _VALUE}))
        identifiers = identifiers.filter(~found)
    return [*parts, _nth(identifiers, 0, {"other_record_number": _VALUE})]


def _joined(texts: pl.Expr) -> pl.Expr:
    return texts.list.join(" ").replace("", None)
