"""Which records an owner sends for a person."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomlink_common import limits
from bloomlink_common.study.schema import Names
from bloomlink_owner.reading import ReadOptions, open_table, person_numbers

COLUMNS = ("mrn", "first_name", "last_name", "dob", "street")
ANN = ("7", "Ann", "Lee", "1980-03-24", "12 Elm St")
NUMBERED = ReadOptions(mapping={"mrn": "person"})


def sent(rows, columns=COLUMNS, options=NUMBERED):
    """Each person's records, the usual one first."""
    frame = pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
    table = open_table(frame, options)
    fields = [field for field in table.fields if field.name in ("given", "family", "street")]
    people = table.records(fields, Names.SPLIT).whole()
    records = [[row] for row in people.usual.rows()]
    for person, row in zip(people.of, people.variants.rows(), strict=True):
        records[person].append(row)
    return records


def ann(**cells):
    return tuple((dict(zip(COLUMNS, ANN, strict=True)) | cells).values())


def test_many_admissions_with_slips_and_gaps_look_like_one():
    slips = [ann(last_name="Lea"), ann(first_name="Anm"), ann(first_name=None), ann(street=None)]
    assert sent([ANN] * 300 + slips * 5) == sent([ANN])


def test_the_odd_wrong_name_or_address_among_many_rows_is_not_sent():
    odd = [ann(first_name="Eve"), ann(street="9 Quay Rd"), ann(last_name="Ann")]
    assert sent([ANN] * 40 + odd) == sent([ANN])


def test_a_new_name_and_home_are_sent_however_rare():
    [records] = sent([ANN] * 300 + [ann(last_name="Okafor", street="9 Quay Rd")])
    assert [family for _, family, _ in records] == ["lee", "okafor"]


def test_the_commonest_homes_are_sent_up_to_the_limit():
    homes = [f"{number} {letter * 4}ley Rd" for number, letter in enumerate("abcdefghijkl", 1)]
    [records] = sent([ann(street=home) for n, home in enumerate(homes, 1) for _ in range(n)])
    numbers = [int(street.split()[0]) for *_, street in records]
    assert numbers[0] == 12
    assert sorted(numbers) == list(range(13 - limits.MAX_VARIANTS, 13))


@pytest.mark.parametrize("number", [None, "0", "UNKNOWN"])
def test_rows_without_a_number_are_people_of_their_own(number):
    assert len(sent([ANN, ANN, ann(mrn=number), ann(mrn=number)])) == 3


def test_a_former_name_adds_to_the_current_one():
    options = ReadOptions(mapping={"mrn": "ignore", "maiden": "former_family"})
    rows = [(*ANN, "Okafor"), (*ann(first_name="Eve"), None), (*ann(first_name="Ida"), "LEE")]
    records = sent(rows, (*COLUMNS, "maiden"), options)
    assert [[family for _, family, _ in own] for own in records] == [
        ["lee", "okafor"],
        ["lee"],
        ["lee"],
    ]


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_the_records_depend_on_no_order_of_rows_and_no_size_of_chunk(seed):
    random = np.random.default_rng(seed)
    pools = ("123", ["Ann", "Anne", "Eve", None], ["Lee", "Roe"], ["1980-03-24"], ["1 A St", None])
    rows = [tuple(pool[random.integers(len(pool))] for pool in pools) for _ in range(25)]
    expected = sorted(map(repr, sent(rows)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(person_numbers, "_SPELLINGS_AT_ONCE", 3)
        patch.setattr(person_numbers, "_FEWEST_MERGED", 0)
        assert sorted(map(repr, sent([rows[i] for i in random.permutation(25)]))) == expected
