import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from bloomlink.synth import corruptions as how
from bloomlink.synth.changes import on, one_of, sometimes, swap


def outcomes(corruption, value):
    changed = corruption(pl.Series([value] * 300 + [None]), np.random.default_rng(0))
    assert changed[-1] is None
    return set(changed[:-1])


@pytest.mark.parametrize(
    ("corruption", "growth"),
    [(how.inserted, 1), (how.deleted, -1), (how.substituted, 0), (how.transposed, 0)],
)
@given(letters=st.lists(st.sampled_from("abcXYZçé 7"), min_size=2, unique=True))
def test_a_typo_is_one_edit(corruption, growth, letters):
    value = "".join(letters)
    for changed in outcomes(corruption, value):
        assert (OSA.distance(value, changed), len(changed)) == (1, len(value) + growth)


@pytest.mark.parametrize(
    ("corruption", "value", "expected"),
    [
        (how.word_dropped, "ANA LIA REIS LUZ", {"ANA REIS LUZ", "ANA LIA LUZ"}),
        (how.word_dropped, "ANA LUZ", {"ANA LUZ"}),
        (how.word_abbreviated, "ANA LIA REIS LUZ", {"ANA L REIS LUZ", "ANA LIA R LUZ"}),
        (how.respelled, "BARRO", {"BARO"}),
        (how.respelled, "ANA", {"ANA"}),
        (how.nicknamed, "Xqz", {"Xqz"}),
        (how.wrong_digit, "x-5.", {f"x-{digit}." for digit in "012346789"}),
        (how.wrong_digit, "none", {"none"}),
        (how.later_date("%d/%m/%Y", 2), "31/12/1999", {"01/01/2000", "02/01/2000"}),
        (how.day_month_swapped("%Y-%m-%d"), "1980-03-04", {"1980-04-03"}),
        (how.day_month_swapped("%Y-%m-%d"), "1980-03-14", {"1980-03-14"}),
    ],
)
def test_a_corruption_gives_exactly_its_variants(corruption, value, expected):
    assert outcomes(corruption, value) == expected


def test_a_nickname_keeps_the_case_of_the_name():
    assert "Bob" in outcomes(how.nicknamed, "Robert")
    assert "BOB" in outcomes(how.nicknamed, "ROBERT")


def test_a_share_of_rows_gets_one_change_each_and_the_input_stays():
    clean = pl.DataFrame({"given": ["ann"] * 10_000, "family": ["lee"] * 10_000})
    change = sometimes(0.2, one_of(swap("given", "family"), on("given", how.emptied)))
    counts = change(clean, np.random.default_rng(0)).group_by("given", "family").len()
    assert {(given, family): count for given, family, count in counts.rows()} == pytest.approx(
        {("ann", "lee"): 8_000, ("lee", "ann"): 1_000, (None, "lee"): 1_000}, rel=0.1
    )
    assert clean.unique().rows() == [("ann", "lee")]
