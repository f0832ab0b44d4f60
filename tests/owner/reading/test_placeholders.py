import random
from datetime import date, timedelta

import polars as pl
import pytest
from faker import Faker

from tests.owner.reading.tables import read, surnames

COLUMNS = ["first", "last", "dob", "phone"]


def among_others(rows, whole=False):
    """The rows, cleaned in a file of 600 other people."""
    fake = Faker("en_US")
    fake.seed_instance(2)
    others = [(fake.first_name(), fake.last_name(), born(n), f"617432{n:04}") for n in range(600)]
    frame = pl.DataFrame([*others, *rows], COLUMNS, orient="row")
    if whole:
        frame = frame.select("dob", "phone", name=pl.format("{} {}", "first", "last"))
    return read(frame).select("given", "family", "birth_date", "phone")[600:]


def born(number):
    return str(date(1940, 1, 2) + timedelta(number * 1013 % 29_000))


@pytest.mark.parametrize("whole", [False, True])
def test_nothing_is_kept_of_a_test_patient(whole):
    tests = ["TEST TEST", "Test Patient", "ZZTEST DONOTUSE", "Ann ZZZTest", "Mickey Mouse"]
    tests += ["Paciente Teste", "Patient Test2", "Dummy Smith"]
    rows = [(*name.split(), born(n), "6175550142") for n, name in enumerate(tests)]
    assert set(among_others(rows, whole).rows()) == {(None,) * 4}


def test_people_with_such_a_family_name_are_kept():
    real = ["John Test", "Maria Testa", "Ann Sample", "Guy Patient", "Mickey Rizzo", "John Doe"]
    rows = [(*name.split(), born(n), f"508221000{n}") for n, name in enumerate(real)]
    assert not any(among_others(rows).null_count().row(0))


@pytest.mark.parametrize("whole", [False, True])
def test_an_unlisted_name_that_is_born_in_many_years_is_a_gap(whole):
    rows = [("Trauma", "Zulu", born(n), f"508221{n:04}") for n in range(30)]
    assert among_others(rows, whole).null_count().row(0) == (30, 30, 0, 0)


def test_a_common_name_is_kept_however_many_bear_it():
    givens = ["Maria"] * 60 + ["Ana", "Jose", "Joao"] * 10
    rows = [(given, "Silva", born(n), None) for n, given in enumerate(givens)]
    assert among_others(rows)["family"].null_count() == 0


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("count", [16, 600])
def test_one_patient_with_many_spellings_keeps_every_value(count, whole):
    draw = random.Random(count)

    def typo(word):
        place = draw.randrange(len(word))
        return word[:place] + draw.choice("aeklmrst") + word[place + 1 :]

    spellings = [(typo("Rosalind"), "Okafor"), ("Rosalind", typo("Okafor"))]
    spellings += [(typo("Rosalind"), typo("Okafor")) for _ in range(count // 4)]
    spellings += [(typo("Rosalind"), "Okafor") for _ in range(count // 2)]
    spellings += [("Ros", "Okafor"), ("Okafor", "Rosalind")] + [("Rosalind", "Okafor")] * count
    rows = [(*name, "1971-03-09", "5082217743") for name in spellings]
    rows += [("Rosalind", "Okafor", born(n), None) for n in range(count // 20)]
    assert among_others(rows, whole).head(len(spellings)).null_count().row(0) == (0, 0, 0, 0)


def test_the_address_of_many_unnamed_babies_is_a_gap():
    streets = ["1 Hospital Rd"] * 20 + ["2 Elm St"] * 2
    names = {"first": ["Baby Girl", "BB"] * 11, "last": surnames(22)}
    babies = read(names | {"street": streets, "zip": ["53906"] * 22})
    assert babies["postcode"].null_count() == 20
    assert babies["street"].to_list() == [None] * 20 + ["2 elmst"] * 2
