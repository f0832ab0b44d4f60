"""`owner check --out`: the page for an approver."""

import re

import pytest

from bloomlink_common.study.recipient import Recipient
from bloomlink_common.study.schema import Anchor
from bloomlink_owner.disclosure.facts import measure
from bloomlink_owner.disclosure.page import disclosure_page
from bloomlink_owner.reading import open_table
from tests import browsers
from tests.commands import fail, succeed
from tests.owner.encoding.examples import invent, owner_files, study_of, write_csv

ROWS = invent(600)
ANCHORED = study_of("anchored")


def page_of(folder, study, rows=ROWS):
    return disclosure_page(measure(open_table(write_csv(folder / "a.csv", rows)), study), study)


def test_the_page_names_columns_as_text_and_holds_no_value(tmp_path):
    header = "<script>alert(1)</script>"
    rows = [{header if k == "street" else k: v for k, v in row.items()} for row in ROWS]
    table, _, study, *_ = owner_files(tmp_path, ANCHORED, [row | {"dx": "C50"} for row in rows])
    out = tmp_path / "disclosure.html"
    for _ in range(2):  # an earlier page is replaced
        succeed(
            "owner", "check", table, "--study", study, "--map", f"{header}=street", "--out", out
        )
    text = out.read_text("utf-8")
    assert not [cell for row in ROWS for cell in row.values() if len(cell) > 1 and cell in text]
    assert ANCHORED.digest.hex() in text
    assert "not used for linking: 1." in text
    with browsers.chromium() as browser:
        assert header in browsers.opened(browser, out).inner_text("body")
        browsers.assert_nothing_is_lost(browser, out)


def test_the_page_counts_people_and_names_the_columns_of_their_variants(tmp_path):
    rows = [row | {"mrn": f"P{n}", "maiden_name": "Okafor"} for n, row in enumerate(ROWS)]
    again = [row | {"id": f"again{n}"} for n, row in enumerate(rows)]
    text = page_of(tmp_path, ANCHORED, rows + again)
    assert "<td>maiden_name</td><td>Encoded, in a variant</td>" in text
    assert "<td>mrn</td><td>Not sent</td>" in text
    assert "600 records" in text
    assert "not used for linking: 0." in text


def test_a_page_needs_a_study_and_replaces_no_other_file(tmp_path):
    table, _, study, *_ = owner_files(tmp_path, ANCHORED, ROWS)
    (out := tmp_path / "letter.html").write_text("<!doctype html><p>Dear officer")
    assert "Pass --study" in fail("owner", "check", table, "--out", tmp_path / "new.html")
    assert "already exists" in fail("owner", "check", table, "--study", study, "--out", out)


@pytest.mark.parametrize(("standing", "sharing"), [(True, 40), (False, 0)])
def test_twins_share_a_key_unless_it_is_withheld_and_repeats_do_not(standing, sharing, tmp_path):
    anchors = (Anchor(on=("family", "birth_date", "street")),)
    study = study_of("anchored", anchors=anchors, standing=standing, expected_people=2_000)
    twins = [
        row | {"id": f"twin-{n}", "given": other["given"]}
        for n, (row, other) in enumerate(zip(ROWS[:20], invent(20, seed=1), strict=True))
    ]
    again = [row | {"id": f"again-{n}"} for n, row in enumerate(ROWS[100:150])]
    keys = measure(open_table(write_csv(tmp_path / "a.csv", ROWS + twins + again)), study).keys
    assert (keys.people, keys.sharing) == (620, sharing)


RECIPIENT = Recipient(key="09" * 32, cohort=("registry",))
CLAIMS = {
    "can name most of your people": study_of("clk"),
    "adds a diffused filter": study_of("diffused"),
    "can find out whether your file holds": study_of("anchored", standing=True),
    "for the people whom registry holds": study_of("anchored", standing=True, recipient=RECIPIENT),
    "will not encode this file": study_of("anchored", anchors=(Anchor(on=("family", "street")),)),
}


@pytest.mark.parametrize("claim", [*CLAIMS, None])
def test_the_page_opens_with_the_risks_of_its_own_study_and_no_others(claim, tmp_path):
    page = page_of(tmp_path, CLAIMS.get(claim, ANCHORED))
    verdict = re.search(r'<div id="verdict".*?</div>', page, re.DOTALL)[0]
    assert [each for each in CLAIMS if each in verdict] == ([claim] if claim else [])
