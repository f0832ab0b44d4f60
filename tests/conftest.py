import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def no_key_withheld(monkeypatch):
    """Owners in this process send every key, however common."""
    monkeypatch.setattr("bloomlink_owner.schemes.frequencies.MOST_SHARING", 1e6)
