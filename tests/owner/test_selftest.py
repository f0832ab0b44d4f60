import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.check.machine import check_machine
from bloomlink_owner.uploads import probe
from tests.commands import succeed


def test_this_machine_passes_and_keeps_no_file(tmp_path):
    assert succeed("owner", "selftest", cwd=tmp_path).count("\nok  ") == 7
    assert not list(tmp_path.iterdir())


def test_one_value_that_is_cleaned_otherwise_fails_it(monkeypatch):
    monkeypatch.setitem(probe._CELLS, Kind.GIVEN, ("Dr. BILL", "Ukasz", "伟", "Maria José"))
    with pytest.raises(BloomlinkError, match="encodes the test records differently"):
        list(check_machine())
