import pytest

from bloomlink.synth import Recipe
from bloomlink.synth.population import write_population
from tests.browsers import chromium


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    write_population(Recipe(rows=(1503, 1207), errors=2, seed=3), folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
