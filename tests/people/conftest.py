import polars as pl
import pytest

from bloomlink.synth import Recipe, synthesise


@pytest.fixture(scope="package")
def admissions():
    """A register (a), admissions with patient numbers (b), deaths with maiden names (c)."""
    made = synthesise(Recipe(rows=(900, 1_200, 600), shapes=("admissions",), seed=11))
    return {name: frame.cast(pl.String) for name, frame in made.parties.items()}, made.truth
