import pytest

from tests.recipients import Sitting, invented


@pytest.fixture(scope="session")
def sitting(tmp_path_factory):
    return Sitting.of(tmp_path_factory.mktemp("sitting"), invented()[0], cohort="registry")


@pytest.fixture(scope="session")
def result(sitting):
    return sitting.link()
