"""Shapes in which some people are unlike the rest."""

from itertools import product

import numpy as np
import polars as pl

from bloomlink.synth.addresses import addresses
from bloomlink.synth.changes import in_turn, on, one_of, sometimes, where
from bloomlink.synth.error_rates import TYPOS, moved
from bloomlink.synth.frequencies import Frequencies
from bloomlink.synth.shapes.shape import (
    ENTITY,
    GROUP,
    HOUSEHOLD,
    NUMBER,
    ROLE,
    Setting,
    Shape,
    assigned,
    marked,
    member,
)

_SYLLABLES = ("ba", "dim", "el", "fa", "ho", "ka", "lun", "mo", "ra", "se", "tu", "vi", "yo", "zar")
_TEST_NAMES = pl.DataFrame(
    [("TEST", "TEST"), ("Test", "Patient"), ("ZZTEST", "DONOTUSE")],
    schema=["given", "family"],
    orient="row",
)


def _foreign_names(count: int, seed: int) -> Frequencies:
    """So many names that no frequency table has, by Zipf's law."""
    names = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=3)]
    chosen = np.random.default_rng(seed).choice(names, count, replace=False)
    return Frequencies.ranked(chosen.tolist(), flatness=0.4)


def _living_alone(people: pl.DataFrame, setting: Setting, group: str) -> pl.DataFrame:
    own = assigned(**{HOUSEHOLD: pl.col(ENTITY) + people.select(pl.max(HOUSEHOLD) + 1).item()})
    return where(member(group), in_turn(moved(setting.tables), own))(people, setting.random)


def _minority(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    people = marked(people, setting.chance(people, 1 / 12), "minority")
    count = people.select(member("minority").sum()).item()
    values = assigned(
        given=_foreign_names(40, 0).names(count, setting.random),
        family=_foreign_names(60, 1).names(count, setting.random),
        birth_date=pl.col("birth_date").str.head(4) + "-01-01",
    )
    people = where(member("minority"), values)(people, setting.random)
    return _living_alone(people, setting, "minority")


def _village(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Twelve family names for four households in five, and 40 streets in two postcodes."""
    random, household = setting.random, people[HOUSEHOLD]
    count = int(household.to_numpy().max()) + 1
    names = Frequencies.ranked(setting.tables.family.names(12, random)).names(count, random)
    places = addresses(setting.tables, 40, random)
    roads = places["street"].str.replace(r"^\d+", "").gather(random.integers(40, size=count))
    street = pl.Series(random.integers(1, max(2, count // 4), count)).cast(pl.String) + roads
    homes = places[random.integers(2, size=count)].with_columns(street=street)[household]
    local = pl.Series(random.random(count) < 0.8).gather(household)
    return people.with_columns(
        *(column for column in homes if column.name in people.columns),
        family=names.gather(household).zip_with(local, people["family"]),
    )


def _care_homes(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """A third of those born before 1950 live in homes of about 80."""
    old = pl.col("birth_date") < "1950"
    people = marked(people, old & setting.chance(people, 1 / 3), "resident")
    count = people.select(member("resident").sum()).item()
    homes = addresses(setting.tables, count // 80 + 1, setting.random)
    homes = homes[setting.random.integers(len(homes), size=count)]
    values = assigned(**{column.name: column for column in homes if column.name in people.columns})
    return where(member("resident"), values)(people, setting.random)


def _mononyms(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    people = marked(people, setting.chance(people, 1 / 12), "mononym")
    return people.with_columns(family=pl.when(~member("mononym")).then("family"))


def _mononym_written(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """The one name is in either column. The other is empty, or says that the name is unknown."""
    name, gap = pl.coalesce("given", "family"), pl.lit(None, pl.String)
    ways = one_of(
        assigned(given=name, family=gap),
        assigned(given=name, family=pl.lit("LNU")),
        assigned(given=gap, family=name),
        assigned(given=pl.lit("FNU"), family=name),
    )
    return where(member("mononym"), ways)(rows, setting.random)


def _dependants(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    head = pl.col(NUMBER).filter(pl.col(ROLE) == "head").first().over(HOUSEHOLD)
    borrows = (head != pl.col(NUMBER)) & setting.chance(people, 0.31)
    return marked(people, borrows, "borrowed").with_columns(identifier=NUMBER, _head_number=head)


def _number_written(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    borrowed = member("borrowed") & setting.odd
    return rows.with_columns(identifier=pl.when(borrowed).then("_head_number").otherwise(NUMBER))


def _hospital(people: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    address = addresses(setting.tables, 1, setting.random).to_struct()
    return people.with_columns(_hospital=pl.lit(address).first())


def _placeholders(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """Rows of nobody else's, all at the hospital: three unnamed babies to each test patient."""
    random = setting.random
    count = int(np.ceil(len(rows) * (0.02 if setting.odd else 0.046)))
    sex = pl.Series(["F", "M"]).gather(random.integers(2, size=count))
    tests = _TEST_NAMES[random.integers(len(_TEST_NAMES), size=count)]
    baby = pl.Series(random.random(count) < 0.75)
    born = setting.days(count, 2022, 2022).zip_with(baby, setting.days(count, 1950, 1999))
    added = pl.DataFrame(
        {
            "given": sex.replace({"F": "Baby Girl", "M": "Baby Boy"}).zip_with(
                baby, tests["given"]
            ),
            "family": setting.tables.family.names(count, random).zip_with(baby, tests["family"]),
            "birth_date": born.cast(pl.String),
            "sex": sex,
            GROUP: "placeholder",
            **{field: value for field, value in rows["_hospital"][0].items() if field in rows},
        }
    )
    return pl.concat([rows, added], how="diagonal")


def _with_many_rows(group: str, share: float, rows_each: range, moves: float) -> Shape:
    """At the odd party, each of a few people has many rows, each with a misspelt name."""

    def people(everyone: pl.DataFrame, setting: Setting) -> pl.DataFrame:
        # Enough for a small project to hold some at two parties.
        return marked(everyone, setting.chance(everyone, max(share, 6 / len(everyone))), group)

    def events(rows: pl.DataFrame, setting: Setting) -> pl.DataFrame:
        if not setting.odd:
            return rows
        chosen = rows.filter(member(group))
        counts = setting.random.choice(rows_each, len(chosen))
        variant = in_turn(
            one_of(on("given", *TYPOS), on("family", *TYPOS)),
            sometimes(moves, moved(setting.tables)),
        )
        copies = chosen[np.repeat(np.arange(len(chosen)), counts)]
        return pl.concat([rows, variant(copies, setting.random)])

    return Shape(people, events, group=group)


MINORITY = Shape(_minority, group="minority")
VILLAGE = Shape(_village)
CARE_HOMES = Shape(_care_homes, group="resident")
MONONYMS = Shape(_mononyms, export=_mononym_written, group="mononym")
SHARED_NUMBERS = Shape(_dependants, export=_number_written, group="borrowed")
TEST_PATIENTS = Shape(_hospital, export=_placeholders, group="placeholder")
MANY_SPELLINGS = _with_many_rows("misspelt", 0.01, range(15, 40), moves=0)
FREQUENT_PATIENTS = _with_many_rows("frequent", 0.001, range(250, 500), moves=0.5)
