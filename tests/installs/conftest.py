import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def package_index():
    if not os.environ.get("BLOOMLINK_TEST_INSTALLS"):
        pytest.skip("needs a package index: run `make test-installs`")
