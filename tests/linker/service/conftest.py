import pytest

from tests.linkers import Linker


@pytest.fixture(scope="session")
def linker(tmp_path_factory):
    """For tests that leave the server as they found it."""
    with Linker(tmp_path_factory.mktemp("linker")) as running:
        yield running


@pytest.fixture(scope="session")
def finished(linker):
    project = linker.project("abc")
    project.submit()
    project.check()
    return project
