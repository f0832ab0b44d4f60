"""Settings that would ruin a linkage, or do nothing, are refused."""

import polars as pl
import pytest

import bloomlink
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table
from tests.commands import fail, succeed
from tests.owner.encoding.examples import SECRET, invent, owner_files, study_of

PEOPLE = pl.DataFrame(invent(200))


def test_encode_refuses_saturated_filters_and_leaves_no_file(tmp_path):
    files = owner_files(tmp_path, study_of("clk"), invent(200))
    shape = "--scheme", "clk", "--bits", 128, "--hashes", 30
    succeed("owner", "init", files[0], "--out", tmp_path / "study.toml", "--force", *shape)
    before = set(tmp_path.iterdir())
    assert "saturated" in fail("owner", "encode", *files, "--out", tmp_path / "a.enc")
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(("scheme", "bits"), [("clk", 200), ("rlb", 128), ("abf", 48)])
def test_every_scheme_is_refused_when_saturated_and_encodes_when_not(tmp_path, scheme, bits):
    table = open_table(PEOPLE)
    full, fine = (
        draft_study(table, choices=Choices(Scheme(scheme), bits=bits, hashes=hashes))
        for hashes in (40, 2)
    )
    with pytest.raises(BloomlinkError, match="saturated"):
        encode_file(table, full, SECRET, tmp_path / "a.enc")
    with pytest.raises(BloomlinkError, match="saturated"):
        bloomlink.link(PEOPLE, study=full)
    assert encode_file(table, fine, SECRET, tmp_path / "a.enc").rows == 200


@pytest.mark.parametrize(
    ("choices", "option"),
    [
        (Choices(bits=512), "--bits"),
        (Choices(hashes=5), "--hashes"),
        (Choices(hashing=Hashing.DOUBLE), "--hashing"),
        (Choices(xor=0), "--xor"),
        (Choices(Scheme.CLK, bits=0), "--bits"),
        (Choices(Scheme.RLB, sample=0), "--sample"),
    ],
)
def test_a_drafting_option_that_would_do_nothing_is_refused(choices, option):
    with pytest.raises(BloomlinkError, match=option):
        draft_study(open_table(PEOPLE), choices=choices)
