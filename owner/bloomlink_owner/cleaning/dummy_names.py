"""Names that are nobody's: the records with which staff try out a system."""

import polars as pl

_TRIAL = "test|prueba|essai|dummy|fake|demo|sample|example|training|donotuse|asdf|qwerty"
_OTHER = "testing|tester|patient|patiente|paciente|pt|person|user|child|adult|account|record|name"
_OTHER += "|first|last|one|two|three"
_TEST_WORDS = f"^z*({_TRIAL}|{_OTHER})+[a-z]?$"
"""Test and Sample are also family names, so both of a row's names must be made of these."""
_UNMISTAKABLE = "^(zz+(test|dummy|demo|training)|zzz|test(patient|person|user))|donotuse"
_GIVEN = "^(test|testing|teste|prueba|dummy)$"
_INVENTED = ["mickey mouse", "minnie mouse", "donald duck", "daffy duck", "bugs bunny"]
_INVENTED += ["max mustermann", "erika mustermann", "fulano tal", "fulano detal"]
_HINT = [*_TRIAL.split("|"), "zzz", "mickey", "minnie", "duck", "bunny", "mustermann", "fulano"]
"""What a quick search of every row looks for."""


def is_test_patient(given: pl.Series, family: pl.Series) -> pl.Series:
    """Whether each cleaned name is a test patient's."""
    suspects = (given.str.contains_any(_HINT) | family.str.contains_any(_HINT)).arg_true()
    first, last = given.gather(suspects), family.gather(suspects)
    found = (
        (first.str.contains(_TEST_WORDS) & last.str.contains(_TEST_WORDS))
        | first.str.contains(f"{_UNMISTAKABLE}|{_GIVEN}")
        | last.str.contains(_UNMISTAKABLE)
        | (first + " " + last).is_in(_INVENTED)
    )
    return pl.repeat(False, len(given), eager=True).scatter(suspects.filter(found), True)
