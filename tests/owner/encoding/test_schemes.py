"""What stays near, what falls apart and what is absent under each scheme."""

import string

import numpy as np
import polars as pl
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Anchor, Filter
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_owner.schemes import Encoder, field_filters
from bloomlink_owner.secret import Secret
from tests.owner.encoding.examples import (
    FIELDS,
    PERSON,
    SECRET,
    WITH_FILTERS,
    frame_of,
    ones,
    study_of,
    variants,
)

SWAPPED = {"given": PERSON["family"], "family": PERSON["given"]}
STRANGER = {"given": "peter", "family": "schultz", "birth_date": "20031128", "street": "7 elm"}


def distances(name, *values):
    """From the first value to each other: about 0 for equal values and 1 for unrelated ones."""
    filters = field_filters(8192, Secret(SECRET), FIELDS[name], pl.Series(values))
    return ones(filters[1:] ^ filters[0]) / 4096


def parts(study, record):
    return [record[segment.words] for segment in study.segments]


@pytest.mark.parametrize("scheme", WITH_FILTERS)
def test_a_full_record_is_half_full_whatever_the_lengths_of_its_values(scheme):
    study = study_of(scheme, bits=4000)
    long = {"given": string.ascii_lowercase, "family": "wolfeschlegelsteinhausen" * 400}
    records = variants(study, {"given": "a", "family": "li"}, long)
    assert ones(records[:, study.segments[0].words]) / 4000 == pytest.approx([0.5] * 3, abs=0.03)


@pytest.mark.parametrize("scheme", Scheme)
def test_a_record_with_nothing_to_encode_is_all_zeros(scheme):
    encoder = Encoder(study_of(scheme), SECRET)
    assert not encoder.encode(frame_of([{}, dict.fromkeys(FIELDS, "")])).any()
    assert encoder.encode(frame_of([])).shape == (0, encoder.study.width)


@pytest.mark.parametrize("scheme", ["clk", "rlb", "abf"])
def test_a_missing_value_only_takes_bits_away(scheme):
    whole, partial = variants(study_of(scheme), {"family": None})
    assert ones(partial & ~whole) == 0 < ones(whole & ~partial)


def test_swapping_day_and_month_costs_what_a_wrong_digit_does():
    swap, day, year, other = distances(
        "birth_date", "19870512", "19871205", "19870513", "19970512", "20031128"
    )
    assert [swap, year] == pytest.approx([day, day], rel=0.2)
    assert other > 3.5 * day


def test_every_date_has_its_own_filter():
    days = np.arange("1999-01-01", "2001-01-01", dtype="datetime64[D]").astype(str)
    filters = field_filters(
        128, Secret(SECRET), FIELDS["birth_date"], pl.Series(np.char.replace(days, "-", ""))
    )
    assert len(np.unique(filters, axis=0)) == len(days)


def test_a_typo_that_changes_the_length_costs_no_more_than_one_that_does_not():
    wrong, lost, added, other = distances(
        "given", "marianne", "marienne", "maranne", "mariasnne", "sophy"
    )
    assert max(lost, added) < 1.1 * wrong < 0.4 * other


def test_house_number_and_street_name_count_alike():
    number, name, both = distances("street", "142 harbour", "9 harbour", "142 elm", "9 elm")
    assert number == pytest.approx(name, rel=0.1)
    assert number < 0.7 * both


def test_codes_are_positional_and_words_are_not():
    assert distances("place", "2927408", "9274082")[0] > 0.9
    assert distances("place", "salvador", "alvadors")[0] < 0.5
    assert distances("parent", "ana de souza", "souza de ana")[0] == 0
    assert distances("middle", "lucia rose", "l")[0] == 0
    assert distances("phone", "7135550142", "17135550142")[0] < 0.15


def test_different_initials_are_about_half_the_length_apart():
    letters = pl.Series(list(string.ascii_lowercase))
    filters = field_filters(128, Secret(SECRET), FIELDS["middle"], letters)
    apart = ones(filters[:, None] ^ filters)[np.triu_indices(26, 1)]
    assert 40 < apart.min() < apart.max() < 88


def test_swapped_names_stay_near_in_a_clk():
    person, swapped = variants(study_of("clk"), SWAPPED)
    assert 2 * ones(person & swapped) / (ones(person) + ones(swapped)) > 0.9


def test_swapped_names_change_neither_a_diffused_filter_nor_an_anchor_of_both():
    study = study_of("diffused")
    person, swapped = (parts(study, record) for record in variants(study, SWAPPED))
    assert np.array_equal(np.concatenate(person[:5]), np.concatenate(swapped[:5]))


def test_people_whose_two_names_are_equal_do_not_share_a_key():
    study = study_of("diffused")
    _, a, b = variants(study, {"given": "li", "family": "li"}, {"given": "wu", "family": "wu"})
    assert parts(study, a)[1] != parts(study, b)[1]


@pytest.mark.parametrize("xor", [2, 4, 6])
def test_diffusion_raises_the_correlation_to_the_power_of_xor(xor):
    def correlations(study):
        filters = variants(study, {"family": "okonkwa"}, STRANGER)[:, study.segments[0].words]
        return 1 - 2 * ones(filters[1:] ^ filters[0]) / 10_000

    weights = {"given": 1, "family": 1, "birth_date": 1}
    plain = correlations(study_of("clk", weights=weights, bits=10_000))
    diffused = correlations(study_of("diffused", weights=weights, bits=10_000, xor=xor))
    assert diffused == pytest.approx(plain**xor, abs=0.04)


def test_a_diffused_filter_needs_its_heavy_fields_but_not_its_light_ones():
    study = study_of("diffused")
    records = variants(study, {"sex": None}, {"street": None})
    whole, light, heavy = records[:, study.segments[0].words]
    assert 0 < ones(whole ^ light) < 200
    assert not heavy.any()


def test_two_filters_of_the_same_fields_are_unrelated():
    study = study_of("diffused", filters=[Filter(weights={"family": 1}, bits=1024, xor=2)] * 2)
    first, second = parts(study, variants(study)[0])[:2]
    assert ones(first ^ second) == pytest.approx(512, abs=60)


def test_a_locked_field_can_be_compared_only_under_equal_keys():
    study = study_of("diffused", locked_bits=1024)
    changes = {"street": "1421 harbourroad"}, {"family": "okonkwa"}
    person, moved, renamed = (parts(study, record) for record in variants(study, *changes))
    streets = pl.Series([PERSON["street"], "1421 harbourroad"])
    unlocked = field_filters(study, SECRET, FIELDS["street"], streets)
    assert person[1] == moved[1]
    assert ones(person[2] ^ moved[2]) == ones(unlocked[0] ^ unlocked[1])
    assert person[1] != renamed[1]
    assert ones(person[2] ^ renamed[2]) == pytest.approx(512, abs=60)


def test_equal_filters_differ_under_two_anchors_and_as_two_fields():
    twice = Anchor(on=("email",), compare=("sex", "sex"))
    study = study_of("diffused", filters=(), anchors=(twice, twice))
    assert len(set(variants(study)[0])) == study.width == 6


@pytest.mark.parametrize("bits", [64, 128])
def test_two_locked_filters_show_their_distance_but_not_where_they_differ(bits):
    anchor = Anchor(on=("email",), compare=("given",))
    study = study_of("diffused", filters=(), anchors=(anchor,), locked_bits=bits)
    rows = [{"email": f"{n}@x", "given": name} for n in range(4000) for name in ("ann", "anne")]
    locked = Encoder(study, SECRET).encode(frame_of(rows))[:, 1:]
    differences = locked[::2] ^ locked[1::2]
    (distance,) = set(ones(differences))
    rates = np.unpackbits(differences.view(np.uint8), axis=1).mean(axis=0)
    assert rates == pytest.approx(np.full(bits, distance / bits), abs=0.03)
    assert len(np.unique(differences, axis=0)) == 4000


def test_a_missing_value_empties_the_anchors_on_it_and_the_locks_of_it():
    study = study_of("diffused")
    present = [part.any() for part in parts(study, variants(study, {"street": None})[1])]
    assert present[1:] == [True, False, True, True, False, False, False, False, True]


@pytest.mark.parametrize(
    "study",
    [study_of("rlb", sample=1e-300), study_of("diffused", bits=16384, xor=16)],
    ids=["sample", "xor"],
)
def test_a_filter_too_long_to_build_is_refused(study):
    with pytest.raises(BloomlinkError, match="more than 65,536 bits"):
        Encoder(study, SECRET)
