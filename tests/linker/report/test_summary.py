"""What a summary says, withholds and warns of."""

import polars as pl
import pytest

import bloomlink
from bloomlink.synth import Recipe, synthesise
from bloomlink.synth.recipe import Households

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def people():
    return synthesise(Recipe(rows=(2001, 2004, 7), seed=5))


def counts(summary):
    """Every count but the exact ones: rows and clusters."""
    run = summary.run
    return [
        summary.linked_rows,
        run.search.candidates,
        run.search.compared,
        *run.observed.scores.counts,
        *(party.empty_rows for party in run.parties),
        *(size.clusters for size in summary.sizes),
        *(n for own in summary.overlap for n in (own.linked_rows, *own.shared_rows.values())),
    ]


def test_no_count_and_no_difference_of_two_is_below_ten(people):
    summary = bloomlink.link(people.parties).summary
    shown = [count for count in counts(summary) if count is not None]
    assert len(shown) > 10
    assert all(count >= 10 and count % 10 == 0 for count in shown)
    assert [party.rows for party in summary.run.parties] == [2001, 2004, None]
    assert summary.rows == 4010


def test_a_handful_of_links_cannot_be_had_from_rows_less_clusters():
    frame = synthesise(Recipe(rows=(500,), duplicates=0, errors=0)).parties["a"].drop("id")
    linked = bloomlink.link(pl.concat([frame, frame.head(4)]))
    assert 4 <= 504 - linked["a"]["cluster_id"].n_unique() < 10
    assert linked.summary.clusters % 10 == 0


MISREADINGS = {
    "birth_date": pl.col("dob").reverse(),
    "given": pl.col("first_name").reverse(),
    "postcode": pl.col("zip").reverse(),
    "sex": pl.col("sex").replace({"M": "F", "F": "M"}),
}


@pytest.mark.parametrize("scheme", ["anchored", "abf"])
@pytest.mark.parametrize("field", MISREADINGS)
def test_a_misread_column_is_named_with_its_parties(people, field, scheme):
    a, b, _ = people.parties.values()
    summary = bloomlink.link([a, b.with_columns(MISREADINGS[field])], scheme=scheme).summary
    assert summary.run.observed.agreement[0].suspect == [field]
    assert summary.warnings[0].startswith(f"{field} almost never agrees between a and b")


def test_swapped_days_and_months_are_noticed(people):
    a, b, _ = people.parties.values()
    swapped = pl.col("dob").str.replace(r"-(\d\d)-(0\d|1[0-2])$", "-$2-$1")
    early = b.filter(pl.col("dob").str.contains(r"-(0\d|1[0-2])$"))
    summary = bloomlink.link([a, early.with_columns(swapped)]).summary
    assert summary.run.observed.agreement[0].suspect == ["birth_date"]


@pytest.mark.parametrize("scheme", ["anchored", "clk"])
def test_parties_that_share_only_households_are_not_blamed_on_a_field(scheme):
    recipe = Recipe(rows=(6000, 6000), overlap=0, duplicates=0, households=Households.SPLIT)
    warnings = bloomlink.link(synthesise(recipe).parties, scheme=scheme).summary.warnings
    assert not [warning for warning in warnings if "almost never agrees" in warning]


def test_parties_with_nobody_in_common_get_a_warning():
    recipe = Recipe(rows=(1000, 1000), overlap=0, households=Households.APART)
    with pytest.warns(UserWarning, match="Almost no row of a is linked to b"):
        bloomlink.link(synthesise(recipe).parties)


def test_the_estimates_of_wrong_and_missed_links_are_near_the_truth():
    made = synthesise(Recipe(rows=(8000, 8000), errors=2, seed=11))
    linked = bloomlink.link(made.parties)
    rows = pl.concat(linked.values()).with_columns(made.truth["entity"])
    parts = rows.n_unique(["cluster_id", "entity"])
    errors = linked.summary.estimated_errors
    assert (errors.wrong or 0) == pytest.approx(parts - rows["cluster_id"].n_unique(), abs=40)
    assert errors.missed == pytest.approx(parts - rows["entity"].n_unique(), rel=0.6)
