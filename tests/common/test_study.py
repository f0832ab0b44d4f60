import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study_file import parse_study

STUDY = """
id = "000102030405060708090a0b0c0d0e0f"
scheme = "diffused"
expected_rows = 1000
fields = [{name = "given", kind = "given"}, {name = "born", kind = "birth_date"}]
filters = [{weights = {given = 1, born = 2}, bits = 100, xor = 6}]
anchors = [{on = ["given:root", "born:year"], compare = ["born"]}]
"""


def parse(text):
    return parse_study(text.encode(), "study.toml")


def test_segments_start_on_words_with_filters_before_anchors():
    layout = [(part.kind, part.start, part.bits) for part in parse(STUDY).segments]
    assert layout == [("diffused", 0, 100), ("key", 2, 64), ("locked", 3, 64)]


def test_the_digest_follows_the_settings_that_decide_bits_and_not_the_text():
    retyped = STUDY.replace("given = 1, born = 2", "born = 2.0, given = 1").replace("1000", "7")
    assert parse("\ufeff# a note" + retyped.replace("\n", "\r\n")).digest == parse(STUDY).digest
    for old, new in (("xor = 6", "xor = 5"), ("0f", "0e"), (":year", ":year_day")):
        assert parse(STUDY.replace(old, new)).digest != parse(STUDY).digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("xor = 6", "xor = 1", "needs xor of 2 or more"),
        ('"diffused"', '"clk"', "no other scheme takes xor"),
        ('compare = ["born"]', 'compare = ["town"]', "town, which is not among the fields"),
        ("given:root", "given:year", "given:year is not a form"),
        ("bits = 100", "bits = 100000", "filters.0.bits"),
        ("id =", "format = 2\nid =", "Upgrade Bloomlink"),
        ("id =", "id = =", "not TOML"),
    ],
)
def test_a_faulty_study_is_refused_with_its_fault(old, new, message):
    with pytest.raises(BloomlinkError, match=message):
        parse(STUDY.replace(old, new, 1))
