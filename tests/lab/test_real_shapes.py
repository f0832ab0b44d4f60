"""Files shaped as real projects' are link well, or the run says that it is not reliable."""

import polars as pl
import pytest

import bloomlink
from bloomlink.synth import Recipe, party_sizes, synthesise
from tests.commands import SHARED, needs_shared, succeed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FLOORS = {
    "plain": 0.985,
    "year_only": 0.95,
    "first_of_january": 0.95,
    "initial_only": 0.97,
    "some_without_dates": 0.95,
    "swapped_columns": 0.98,
    "family_first": 0.975,
    "last_four": 0.99,
    "shared_numbers": 0.98,
    "minority": 0.975,
    "test_patients": 0.98,
}


def project(*shapes, people=4_000, seed=5):
    return synthesise(Recipe(party_sizes(people=people, shapes=shapes), shapes=shapes, seed=seed))


def linked(parties, method="anchored"):
    plaintext = method == "integrate"
    return bloomlink.integrate(parties) if plaintext else bloomlink.link(parties, scheme=method)


def score(clusters, truth):
    return bloomlink.evaluate(clusters, truth).pairs.pairwise


@needs_shared
@pytest.mark.parametrize("method", ["anchored", "abf", "integrate"])
@pytest.mark.parametrize("shape", FLOORS)
def test_a_labelled_shape_reaches_its_floor_and_knows_it(shape, method):
    folder = SHARED / "data" / "shapes" / shape
    clusters = linked(sorted(folder.glob("?.csv")), method)
    true, summary = score(clusters, folder / "truth.csv"), clusters.summary
    assert true.f1 >= FLOORS[shape]
    assert summary.reliable
    assert summary.estimated_precision == pytest.approx(true.precision, abs=0.03)
    assert summary.estimated_recall == pytest.approx(true.recall, abs=0.03)


HARD = {
    "names and address": (Recipe(fields=("given", "family", "street", "postcode")), False),
    "four times the errors": (Recipe((4_000, 4_000), errors=4), False),
    "twice the errors": (Recipe((5_000, 5_000), errors=2), True),
    "more relatives than matches": (Recipe((8_000, 8_000), overlap=0.05, duplicates=0), True),
}


@pytest.mark.parametrize("case", HARD)
def test_the_estimates_hold_or_the_run_says_that_they_do_not(case):
    recipe, sound = HARD[case]
    made = synthesise(recipe)
    clusters = linked(made.parties)
    true, summary = score(clusters, made.truth), clusters.summary
    assert summary.reliable == sound
    if sound:
        estimates = summary.estimated_precision, summary.estimated_recall
        assert estimates == pytest.approx((true.precision, true.recall), abs=0.03)


def test_abf_does_not_vouch_for_files_that_tell_too_little():
    made = synthesise(Recipe((4_000, 4_000), fields=("given", "family", "street", "postcode")))
    assert not linked(made.parties, "abf").summary.reliable


@pytest.mark.parametrize("method", ["anchored", "abf", "integrate"])
@pytest.mark.parametrize(
    "shape", ["year_only", "default_day", "initial_only", "cut_names", "last_four", "minority"]
)
def test_coarse_and_common_values_link(shape, method):
    made = project(shape)
    assert score(linked(made.parties, method), made.truth).f1 >= 0.94


def test_a_whole_number_meets_its_last_four_digits():
    made = project("shared_numbers")
    a, b = made.parties.values()
    clusters = linked([a, b.with_columns(pl.col("ssn").str.tail(4))])
    assert "identifier_last_4" in clusters.study.kinds
    assert score(clusters, made.truth).f1 >= 0.98


@pytest.mark.parametrize("method", ["anchored", "abf", "integrate"])
@pytest.mark.parametrize("column", ["phone", "ssn"])
def test_a_useless_column_does_no_harm(column, method):
    made = project("plain")
    noisy = [
        frame.with_columns(
            (pl.col("id").hash() % 7 * 10**8 + 2 * 10**8 + pl.col("id").hash(1) % 10**8)
            .cast(pl.String)
            .alias(column)
        )
        for frame in made.parties.values()
    ]
    without = score(linked(made.parties, method), made.truth).f1
    assert score(linked(noisy, method), made.truth).f1 >= without - 0.005


@pytest.mark.parametrize("method", ["anchored", "abf", "integrate"])
def test_a_slipped_column_makes_the_run_unreliable_and_is_named(method):
    summary = linked(project("shifted_column").parties, method).summary
    assert not summary.reliable
    assert "birth_date almost never agrees between a and b" in summary.caution
    assert not any(map(str.isdigit, summary.caution))


def test_one_party_among_many_is_blamed_once():
    a, *others = synthesise(Recipe(rows=(1_500,) * 5)).parties.values()
    summary = linked([a.with_columns(pl.col("dob").reverse()), *others]).summary
    [warning] = summary.warnings
    assert warning.startswith("birth_date of a almost never agrees with the other parties'")


def test_a_nickname_is_told_from_a_twin():
    a, b = project("plain").parties.values()

    def home(*names):
        rest = {"last_name": "Quandt", "dob": "1971-03-09", "sex": "F", "street": "7 Elm Way"}
        return [
            pl.concat(
                [pl.DataFrame([rest | {"id": "x", "first_name": name}]), frame], how="diagonal"
            )
            for name, frame in zip(names, (a, b), strict=True)
        ]

    def probability(*names):
        clusters = linked(home(*names))
        cuts = (clusters.recut(cut) for cut in (0.1, 0.5, 0.9, 0.99))
        return sum(cut["a"]["cluster_id"][0] == cut["b"]["cluster_id"][0] for cut in cuts)

    assert probability("Danielle", "Ellie") >= 3 > probability("Danielle", "Ruth")


def test_an_owner_is_told_at_fetch_when_the_run_is_not_reliable(tmp_path):
    made = project("plain", people=1_500)
    day, month = (pl.col("dob").str.slice(start, 2) for start in (8, 5))
    year = (pl.col("dob").str.head(4).cast(int, strict=False) - 23).cast(str)
    made.parties["a"].write_csv(tmp_path / "a.csv")
    made.parties["b"].with_columns(dob=year + "-" + month + "-" + day.shift()).write_csv(
        tmp_path / "b.csv"
    )
    for line in (
        "owner init a.csv --out study.toml",
        "owner secret new --out key",
        "owner encode a.csv --study study.toml --secret key --out a.enc",
        "owner encode b.csv --study study.toml --secret key --out b.enc",
        "linker link a.enc b.enc --study study.toml --out results",
    ):
        succeed(*line.split(), cwd=tmp_path)
    with pytest.warns(UserWarning, match=r"^This run is not reliable: birth_date \D+ a and b\.$"):
        bloomlink.fetch_run(tmp_path / "a.ids", result=tmp_path / "results" / "a.result")


@needs_shared
def test_integrate_reaches_the_floors_of_admissions():
    folder = SHARED / "data" / "shapes" / "admissions"
    found = bloomlink.evaluate(
        linked(sorted(folder.glob("?.csv")), "integrate"), folder / "truth.csv"
    )
    assert found.people.f1 >= 0.985
    assert found.groups["renamed"].f1 >= 0.97
