import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomlink.synth import SHAPES, Recipe, party_sizes, synthesise
from tests.commands import SHARED, fail, needs_shared, succeed

ODD_COLUMNS = {
    "year_only": pl.col("dob") == pl.col("true_dob").str.head(4),
    "first_of_january": pl.col("dob") == pl.col("true_dob").str.head(4) + "-01-01",
    "default_day": pl.col("dob") == pl.col("true_dob").str.head(7) + "-15",
    "day_early": pl.col("dob").str.to_date().dt.offset_by("1d") == pl.col("true_dob").str.to_date(),
    "day_month_swapped": (pl.col("dob").str.tail(2) == pl.col("true_dob").str.slice(5, 2))
    | (pl.col("true_dob").str.tail(2) > "12"),
    "shifted_column": pl.col("dob").eq_missing(pl.col("true_dob").shift(1)),
    "initial_only": pl.col("first_name") == pl.col("true_first_name").str.head(1),
    "cut_names": pl.col("last_name") == pl.col("true_last_name").str.head(5),
    "swapped_columns": pl.col("first_name") == pl.col("true_last_name"),
    "sex_inverted": pl.col("sex") != pl.col("true_sex"),
    "short_postcode": pl.col("zip") == pl.col("true_zip").str.head(3),
    "clinic_address": pl.col("street").n_unique() <= 5,
    "default_date": (pl.col("dob") == "1965-06-15").mean().is_between(0.05, 0.15),
    "some_without_dates": pl.col("dob").is_null().mean().is_between(0.22, 0.38),
}


def project(*shapes, people=1_000, **recipe):
    return synthesise(Recipe(party_sizes(people=people, shapes=shapes), shapes=shapes, **recipe))


def with_truth(made, party):
    """A party's rows, with the truth's columns and each person's true values as true_*."""
    rows = made.parties[party].join(made.truth, on="id", maintain_order="left")
    true = made.register.select(pl.all().name.prefix("true_"))
    return rows.join(true, left_on="entity", right_on="true_id", how="left", maintain_order="left")


@pytest.mark.parametrize("shape", ODD_COLUMNS)
def test_only_party_b_writes_a_column_in_its_own_way(shape):
    made = project(shape, errors=0)
    a, b = (with_truth(made, party).select(ODD_COLUMNS[shape].all()).item() for party in "ab")
    assert (a, b) == (False, True)
    assert "group" not in made.truth.columns


@settings(max_examples=15)
@given(
    shapes=st.sets(st.sampled_from(sorted(SHAPES)), max_size=6).filter(
        lambda names: not {"admissions", "newborns"} <= names
    ),
    rows=st.lists(st.integers(1, 40), min_size=1, max_size=4),
    seed=st.integers(0, 9),
)
def test_shapes_combine_at_any_size_and_the_truth_covers_every_row(shapes, rows, seed):
    made = synthesise(Recipe(tuple(rows), shapes=tuple(sorted(shapes)), seed=seed))
    assert made.truth["id"].equals(pl.concat(frame["id"] for frame in made.parties.values()))
    assert made.truth["id"].is_unique().all()
    assert not made.truth["entity"].has_nulls()
    assert not any(
        name.startswith("_") for frame in made.parties.values() for name in frame.columns
    )


def test_each_placeholder_is_a_person_whom_nobody_else_holds():
    made = project("test_patients")
    rows = pl.concat(with_truth(made, party) for party in "ab").filter(group="placeholder")
    assert len(rows) > 30
    assert rows["street"].n_unique() == 1
    assert made.truth["entity"].is_in(rows["entity"].implode()).sum() == len(rows)


def test_a_mononym_is_written_in_four_ways():
    rows = with_truth(project("mononyms", errors=0), "a").filter(group="mononym")
    other = pl.col("first_name", "last_name").replace(rows["true_first_name"].unique(), "name")
    ways = {("name", None), ("name", "LNU"), (None, "name"), ("FNU", "name")}
    assert set(rows.select(other).rows()) == ways


@pytest.mark.parametrize(("shape", "least"), [("many_spellings", 12), ("frequent_patients", 200)])
def test_a_few_patients_have_many_distinct_rows(shape, least):
    rows = with_truth(project(shape), "b").drop_nulls("group")
    distinct = rows.drop("id").unique().group_by("entity").len()["len"]
    assert len(distinct) and distinct.min() >= least


def test_a_village_has_few_family_names_and_a_care_home_many_residents():
    village = project("village").register
    assert village["last_name"].value_counts(sort=True)["count"].head(12).sum() > 0.7 * len(village)
    assert village["zip"].n_unique() == 2
    assert project("care_homes").register["street"].value_counts()["count"].max() > 20


def traits(folder):
    """What makes a project hard: its columns, sizes, overlaps, gaps, disagreements and groups."""
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    tables = {
        party: pl.read_csv(folder / f"{party}.csv", infer_schema=False).join(truth, on="id")
        for party in truth["party"].unique()
    }
    found = {}
    for party, table in tables.items():
        people = table.sort("id").unique("entity", keep="first")
        pairs = tables["a"].join(people, on="entity")
        found[party, "people"] = len(people) / 5_000
        found[party, "marked"] = people["group"].count() / len(people) if "group" in people else 0
        for name in set(table.columns) - {*truth.columns}:
            found[party, name, "gaps"] = table[name].is_null().mean()
            if f"{name}_right" in pairs.columns:
                found[party, name, "differs"] = (pairs[name] != pairs[f"{name}_right"]).mean()
    return found


@needs_shared
@pytest.mark.parametrize(
    "shape",
    ["family_first", "last_four", "shared_numbers", "minority", "admissions", "newborns"],
)
def test_a_shape_resembles_the_labelled_set_of_its_name(shape, tmp_path):
    options = ["--shape", shape, "--people", 5_000, "--names", SHARED / "names"]
    succeed("bloomlink", "synth", "--out", tmp_path, *options)
    assert traits(tmp_path) == pytest.approx(traits(SHARED / "data/shapes" / shape), abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shape", "square"], "Choose from: admissions"),
        (["--shape", "admissions", "--shape", "newborns"], "only one"),
        (["--shape", "minority", "--country", "br"], "needs the country us"),
        (["--people", 50], "with a --shape"),
    ],
)
def test_a_bad_shape_is_refused_and_leaves_nothing(options, message, tmp_path):
    assert message in fail("bloomlink", "synth", "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()
