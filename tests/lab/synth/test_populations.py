import itertools

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomlink.synth import Country, Households, Recipe, synthesise
from bloomlink.synth.recipe import HEADERS
from tests.commands import SHARED, fail, needs_shared, succeed


def people_of(made):
    return {party: set(made.truth.filter(party=party)["entity"]) for party in made.parties}


def households_of(made):
    homes = made.households["household"]
    return [set(homes.gather(list(people))) for people in people_of(made).values()]


def read(path):
    return pl.read_csv(path, infer_schema=False)


@settings(max_examples=12)
@given(
    rows=st.lists(st.integers(1, 300), min_size=1, max_size=5),
    overlap=st.sampled_from([0, 0.3, 0.9, 1]),
    duplicates=st.sampled_from([0, 0.5]),
    households=st.sampled_from(Households),
)
def test_sizes_overlap_and_duplicates_are_as_asked(rows, overlap, duplicates, households):
    recipe = Recipe(tuple(rows), Country.BR, overlap, duplicates, households=households)
    made = synthesise(recipe)
    people = people_of(made)
    assert [frame["id"].n_unique() for frame in made.parties.values()] == rows
    for size, own in zip(rows, people.values(), strict=True):
        assert len(own) == pytest.approx(size * (1 - duplicates), abs=1)
    for one, other in itertools.combinations(people.values(), 2):
        assert len(one & other) == pytest.approx(overlap * min(len(one), len(other)), abs=2)


@pytest.mark.parametrize("country", Country)
def test_without_errors_every_row_is_its_persons_row_in_the_register(country):
    fields = tuple(HEADERS[country])
    made = synthesise(Recipe((400, 300), country, errors=0, fields=fields, register=2_000))
    assert len(made.register) == 2_000
    rows = pl.concat(made.parties.values()).drop("id")
    assert rows.equals(made.register[made.truth["entity"]].drop("id"))


@pytest.mark.parametrize("country", Country)
def test_every_field_but_a_brazilian_sex_gets_errors(country):
    made = synthesise(Recipe((2_000,), country, fields=tuple(HEADERS[country])))
    clean = made.register[made.truth["entity"]].drop("id")
    for column in clean.drop("sexo", strict=False):
        assert 0.01 < made.parties["a"][column.name].ne_missing(column).mean() < 0.4, column.name


def test_parties_can_share_no_household_or_only_households():
    one, other = households_of(synthesise(Recipe((2_000, 2_000), households=Households.APART)))
    assert not one & other
    split = synthesise(Recipe((2_000, 2_000), households=Households.SPLIT))
    one, other = households_of(split)
    assert len(one ^ other) <= 1
    assert not set.intersection(*people_of(split).values())


def test_twins_share_a_birthday_and_juniors_a_name_with_someone_at_home():
    made = synthesise(Recipe((10_000,)))
    everyone = pl.concat([made.register, made.households], how="horizontal")
    for role, shared in (("twin", ["dob"]), ("junior", ["first_name", "last_name", "sex"])):
        alike = everyone.with_columns(alike=pl.len().over("household", "street", *shared))
        assert len(alike.filter(role=role)) > 10
        assert alike.filter(role=role)["alike"].min() >= 2


def rates(folder):
    rows = pl.concat(read(folder / f"{party}.csv") for party in "abc")
    rows = rows.join(read(folder / "truth.csv"), on="id")
    pairs = rows.join(rows, on="entity").filter(pl.col("party") < pl.col("party_right"))
    fields = [name for name in rows.columns if name not in ("id", "party", "entity")]
    found = {name: pairs[name].ne_missing(pairs[f"{name}_right"]).mean() for name in fields}
    twins = ["dob", "street", "zip"] if "dob" in fields else ["data_nasc", "nome_mae"]
    shared = rows.drop_nulls(twins).select(pl.col("entity").n_unique().over(twins) > 1)
    return found | {"twins": shared.mean().item(), "people": rows["entity"].n_unique()}


@needs_shared
@pytest.mark.parametrize("country", Country)
def test_the_defaults_resemble_the_labelled_households(country, tmp_path):
    options = ["--country", country, "--parties", 3, "--rows", 30_000, "--names", SHARED / "names"]
    succeed("bloomlink", "synth", "--out", tmp_path, *options)
    assert rates(tmp_path) == pytest.approx(rates(SHARED / f"data/households_{country}"), rel=0.2)


def test_a_seed_fixes_the_files_and_none_is_replaced_unasked(tmp_path):
    options = ["--rows", 50, "--rows", 20, "--register", 100]
    succeed("bloomlink", "synth", "--out", tmp_path, *options)
    first = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert set(first) == {"a.csv", "b.csv", "truth.csv", "register.csv", "households.csv"}
    assert "--force" in fail("bloomlink", "synth", "--out", tmp_path, "--seed", 1)
    succeed("bloomlink", "synth", "--out", tmp_path, "--force", *options)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == first
    other = synthesise(Recipe((50, 20), register=100, seed=1))
    assert other.parties["a"].write_csv().encode() != first["a.csv"]


def test_a_frequency_table_decides_the_names(tmp_path):
    (tmp_path / "us_surnames.csv").write_text("name,count\nOAK,9\nELM,1\nASH,0\n")
    names = synthesise(Recipe((3_000,), names=tmp_path)).register["last_name"]
    assert set(names) == {"Oak", "Elm"}
    assert (names == "Oak").mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--overlap", "nan"], "overlap from 0 to 1"),
        (["--rows", 10**12], "at most"),
        (["--parties", 3, "--rows", 5, "--rows", 6], "once for each party"),
        (["--fields", "given,shoe_size"], "Choose fields"),
        (["--names", "."], "not a number"),
        (["--names", ".", "--country", "br"], "holds none of"),
    ],
)
def test_a_bad_recipe_is_refused_and_leaves_nothing(options, message, tmp_path):
    (tmp_path / "us_surnames.csv").write_text("name,count\nOAK,many\n")
    assert message in fail("bloomlink", "synth", "--out", "out", *options, cwd=tmp_path)
    assert not (tmp_path / "out").exists()
