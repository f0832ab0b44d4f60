"""Who is who in the plaintext: the people, the register that lists them, and their households."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink.evaluation import Truth
from bloomlink.evaluation.pairs import numbered
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import Table

_HOUSEHOLDS = (
    ((Kind.STREET,), (Kind.UNIT, Kind.POSTCODE, Kind.PLACE), "an address"),
    ((Kind.PARENT,), (Kind.POSTCODE, Kind.PLACE), "a parent's name and any place"),
    ((Kind.PHONE,), (), "a phone number"),
    ((Kind.FAMILY, Kind.POSTCODE), (), "a family name and a postcode"),
)
"""The kinds that a household must share, those that it shares if the study has them, in words."""


@dataclass(frozen=True)
class Identities:
    person: Integers
    """For each row: its person's row in the register, or a later number if that lacks them."""
    register: pl.DataFrame
    """Cleaned values."""
    entities: pl.Series
    """What the truth calls each of the register's people."""


def entities_of(truth: Truth, tables: Mapping[str, Table]) -> pl.Series:
    return pl.concat(truth.labels(name, table.ids()) for name, table in tables.items()).cast(
        pl.String
    )


def from_rows(values: pl.DataFrame, entities: pl.Series) -> Identities:
    """A register made from the rows: each person's commonest value in each field."""
    person = entities.rank("dense").cast(pl.Int64).alias("person") - 1
    people = pl.DataFrame([person, entities.alias("entity")]).unique().sort("person")
    columns = []
    for column in values:
        counts = pl.DataFrame({"person": person, "value": column}).drop_nulls()
        counts = counts.group_by("person", "value", maintain_order=True).len()
        usual = counts.sort("len", descending=True, maintain_order=True).unique(
            "person", keep="first"
        )
        joined = people.join(usual, on="person", how="left", maintain_order="left")
        columns.append(joined["value"].alias(column.name))
    return Identities(person.to_numpy(), pl.DataFrame(columns), people["entity"])


def from_register(register: pl.DataFrame, listed: pl.Series, entities: pl.Series) -> Identities:
    """Where `listed` and `entities` name the person of each register row and of each row."""
    numbers = numbered(pl.concat([listed, entities.rename(listed.name)]).cast(pl.String))
    person = numbers[len(listed) :]
    if not (person < len(listed)).any():
        raise BloomlinkError(
            "The register lists none of the files' people. With --truth, a register's IDs must "
            "be the truth's entities."
        )
    return Identities(person, register, listed.cast(pl.String))


def given_households(who: Identities, households: pl.DataFrame) -> Integers:
    """Each register row's household, or -1."""
    listed = households.select(pl.col("entity").cast(pl.String), "household")
    if listed["entity"].is_duplicated().any():
        raise BloomlinkError("An entity is listed twice among the households. List each once.")
    joined = who.entities.to_frame("entity").join(
        listed, on="entity", how="left", maintain_order="left"
    )
    if joined["household"].is_null().all():
        raise BloomlinkError(
            "The households list none of the people. Their entities must be the truth's, or the "
            "register's IDs."
        )
    return same_values(joined, ["household"])


def inferred_households(study: Study, who: Identities) -> tuple[Integers, str]:
    """Each register row's household or -1, and what was assumed."""
    for needed, optional, words in _HOUSEHOLDS:
        if all(kind in study.kinds.values() for kind in needed):
            return (
                same_values(who.register, fields_of(study, needed), fields_of(study, optional)),
                f"Relatives are people who share {words} in the register.",
            )
    return np.full(len(who.register), -1), "No field shows households, so nobody is a relative."


def fields_of(study: Study, kinds: Sequence[Kind]) -> list[str]:
    """The first field of each of these kinds."""
    first = {field.kind: field.name for field in reversed(study.fields)}
    return [first[kind] for kind in kinds if kind in first]


def same_values(table: pl.DataFrame, needed: list[str], optional: Sequence[str] = ()) -> Integers:
    """One number for the rows that agree in these columns, and -1 if a needed one is empty."""
    if not needed:
        return np.full(len(table), -1)
    first = pl.col("#").min().over(*needed, *optional).cast(pl.Int64)
    whole = pl.all_horizontal(pl.col(needed).is_not_null())
    return (
        table.with_row_index("#")
        .select(pl.when(whole).then(first).otherwise(-1))
        .to_series()
        .to_numpy()
    )


def linked_entities(listed: pl.Series, clusters: Integers) -> pl.Series:
    """Each row's register ID, from a linkage of the rows followed by the register's."""
    own, registered = np.split(clusters, [len(clusters) - len(listed)])
    ids = pl.DataFrame({"cluster": registered, "entity": listed}).unique("cluster", keep="first")
    rows = pl.DataFrame({"cluster": own}).join(ids, on="cluster", how="left", maintain_order="left")
    return rows["entity"].fill_null("\0" + rows["cluster"].cast(pl.String))
