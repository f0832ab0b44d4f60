from functools import cache

import polars as pl
import pytest

from bloomlink.synth import Recipe, synthesise
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_common.study_file import save_study
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table


def with_awkward_rows(frame):
    """Variants, exact copies, more of one than a model counts, and rows with nothing in them."""
    former = pl.when(pl.int_range(pl.len()) % 7 == 0).then(pl.col("last_name").reverse())
    frame = frame.with_columns(maiden_name=former)
    blank = frame.head(12).with_columns(pl.exclude("id").cast(pl.String).str.slice(0, 0))
    rows = pl.concat([frame, frame.head(30), *[frame.head(1)] * 6], how="vertical")
    return pl.concat([rows.cast(pl.String), blank.cast(pl.String)]).drop("id")


@pytest.fixture(scope="package")
def encoded(tmp_path_factory):
    """Makes a study and the files of three parties, the third tiny. d.enc is one row, copied."""

    @cache
    def frames(rows):
        parties = synthesise(Recipe(rows=(rows // 2, rows // 2, 300))).parties
        return {name: with_awkward_rows(frame) for name, frame in parties.items()}

    @cache
    def make(scheme, rows, xor=None):
        folder = tmp_path_factory.mktemp(scheme)
        choices = Choices(scheme=Scheme(scheme), xor=xor, study_id="5" * 32)
        study = draft_study(open_table(frames(rows)["a"]), choices=choices)
        save_study(study, folder / "study.toml")
        for name, frame in {**frames(rows), "d": frames(rows)["a"][[1] * 4]}.items():
            encode_file(open_table(frame), study, bytes(range(32)), folder / f"{name}.enc")
        return study, {name: folder / f"{name}.enc" for name in frames(rows)}

    return make
