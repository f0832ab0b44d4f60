"""Encoding on a real standalone master, with Spark's pages and event log turned on."""

import base64
import json
import re
from datetime import date
from urllib.request import ProxyHandler, build_opener

import numpy as np
import polars as pl
import pytest

from bloomlink.synth import Recipe, synthesise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study_file import save_study
from bloomlink_owner.drafting import draft_study
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from bloomlink_owner.secret.key_derivation import key_check
from bloomlink_owner.secret.secret_file import new_secret, save_secret
from bloomlink_owner.uploads.row_map import read_row_map
from tests.commands import fail, succeed
from tests.sparks import contents, needs_spark, running_cluster

pytestmark = needs_spark

ROWS, FILES = 3_000, 4
SECRET = new_secret()
CELL = "Zyxwvutsqua"
"""One person's name, which no file of Spark's may hold."""


@pytest.fixture(scope="module")
def people():
    """Twenty people share a placeholder phone number: too few to tell in any one file.

    Births have times of day, in a zone that the files name.
    """
    fields = ("given", "family", "birth_date", "sex", "street", "postcode", "phone")
    frame = synthesise(Recipe(rows=(ROWS,), fields=fields)).parties["a"]
    row = pl.int_range(pl.len())
    return frame.with_columns(
        id=pl.format("patient-{}", row),
        last_name=pl.when(row == 0).then(pl.lit(CELL)).otherwise("last_name"),
        phone=pl.when(row % 150 == 0).then(pl.lit("617 555 0142")).otherwise("phone"),
        dob=pl.col("dob").str.to_date(strict=False).fill_null(date(1970, 5, 6)),
    ).with_columns(
        dob=(pl.col("dob").cast(pl.Datetime) + pl.duration(hours=row % 24)).dt.replace_time_zone(
            "Etc/GMT-9"
        ),
    )


@pytest.fixture(scope="module")
def study(people):
    return draft_study(open_table(people))


@pytest.fixture(scope="module")
def home(tmp_path_factory, people, study):
    home = tmp_path_factory.mktemp("owner")
    (home / "people [1]").mkdir()
    for number, part in enumerate(people.iter_slices(ROWS // FILES)):
        part.write_parquet(home / "people [1]" / f"{number}.parquet")
    (home / "people [1]" / "_SUCCESS").touch()
    save_secret(SECRET, home / "secret.key")
    save_study(study, home / "study.toml")
    return home


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    yield from running_cluster(tmp_path_factory, workers=1)


@pytest.fixture(scope="module")
def frame(cluster, home):
    from bloomlink_owner.spark import parquet_frame

    driver = cluster.folder / "driver"
    (driver / "events").mkdir(parents=True)
    settings = {
        "ui.enabled": "true",
        "ui.port": "0",
        "eventLog.enabled": "true",
        "eventLog.compress": "false",
        "eventLog.dir": driver / "events",
        "local.dir": driver,
        "sql.files.minPartitionNum": FILES,
    }
    lines = (f"spark.{name} {value}\n" for name, value in settings.items())
    (driver / "spark-defaults.conf").write_text("".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONF_DIR", str(driver))
        patch.setattr("tempfile.tempdir", str(driver))  # where the driver's log goes
        with parquet_frame(home / "people [1]", cluster.url, None) as opened:
            yield opened


def encode(frame, study, home, out):
    from bloomlink_owner.spark import encode_spark_table, open_spark_table

    return encode_spark_table(open_spark_table(frame, home / "secret.key"), study, out)


@pytest.fixture(scope="module")
def encoded(frame, study, home):
    encode(frame, study, home, home / "out" / "a.enc")
    return home / "out" / "a.enc"


def input_rows(encoded, people, study):
    """Each uploaded record's row, having checked it against the embedded engine's."""
    row_map = read_row_map(encoded.with_suffix(".ids"))
    with open_encoded(encoded) as upload:
        batches = list(upload.batches())
    rows = row_map.ids.str.strip_prefix("patient-").cast(pl.Int64).to_numpy()
    assert sorted(rows) == list(range(ROWS))
    assert upload.header.key_check == key_check(study, SECRET)
    assert np.array_equal(np.concatenate([batch.handles for batch in batches]), row_map.handles)
    expected = encode_frame(people, study, SECRET).words[rows]
    assert np.array_equal(np.concatenate([batch.words for batch in batches]), expected)
    return rows


def test_records_are_the_embedded_engines_even_where_the_whole_file_decides(
    frame, encoded, people, study
):
    assert frame.rdd.getNumPartitions() == FILES
    assert (
        "phone" in study.kinds
        and "phone" in open_table(people).conventions(study.fields).placeholders
    )
    input_rows(encoded, people, study)
    assert sorted(path.name for path in encoded.parent.iterdir()) == ["a.enc", "a.ids"]


def test_rows_are_shuffled_across_partitions(encoded, people, study):
    rows = input_rows(encoded, people, study)
    source, place = rows * FILES // ROWS, np.arange(ROWS) * FILES // ROWS
    counts = np.bincount(source * FILES + place, minlength=FILES**2)
    assert ((counts - counts.mean()) ** 2 / counts.mean()).sum() < 60  # chi-squared, 9 degrees
    assert abs((np.diff(rows) > 0).mean() - 0.5) < 0.04


def pages(context):
    def fetch(path):
        return build_opener(ProxyHandler({})).open(context.uiWebUrl + path, timeout=60).read()

    assert re.fullmatch(r"http://(127\.0\.0\.1|localhost):\d+", context.uiWebUrl)
    api = f"/api/v1/applications/{context.applicationId}"
    paths = ["/environment/", "/jobs/", "/stages/", "/SQL/"]
    paths += [f"{api}/{part}" for part in ("environment", "jobs", "stages?details=true", "sql")]
    return {path: fetch(path) for path in paths}


def test_no_setting_log_page_or_scratch_file_holds_the_secret_a_cell_or_an_id(
    frame, encoded, cluster, home
):
    from bloomlink_owner.spark import open_spark_table

    def quote_a_cell(chunk):
        raise ValueError(str(chunk.rows()))

    with pytest.raises(BloomlinkError, match="ValueError") as failure:
        list(open_spark_table(frame, home / "secret.key").source.mapped(quote_a_cell))
    context = frame.sparkSession.sparkContext
    seen = contents(cluster.folder) | pages(context)
    seen |= {"settings": str(context.getConf().getAll()).encode(), "error": str(failure).encode()}
    kinds = " ".join(str(place) for place, content in seen.items() if content)
    assert all(kind in kinds for kind in ("stderr", "driver.log", "events_", "/environment/"))
    forms = [SECRET, base64.b64encode(SECRET)[:40], repr(SECRET)[2:-1].encode()]
    forms += [SECRET.hex().encode(), SECRET.hex().upper().encode()]
    forms += [CELL.encode(), CELL.lower().encode(), b"patient-1"]
    assert not [place for place, content in seen.items() if any(form in content for form in forms)]


def test_nothing_is_shuffled_cached_or_spilled_by_spark(frame, encoded):
    [stages] = (v for k, v in pages(frame.sparkSession.sparkContext).items() if "stages?" in k)
    stages = json.loads(stages)
    assert len(stages) > 3
    assert not any(stage["shuffleWriteBytes"] + stage["diskBytesSpilled"] for stage in stages)
    assert not frame.is_cached


def test_an_id_repeated_in_another_partition_is_refused(frame, study, home, tmp_path):
    repeating = frame.replace("patient-2999", "patient-0", ["id"])
    with pytest.raises(BloomlinkError, match="repeated row IDs"):
        encode(repeating, study, home, tmp_path / "a.enc")
    assert not list(tmp_path.iterdir())


def test_what_travels_through_spark_is_sealed_with_the_secret(home, tmp_path):
    from bloomlink_owner.spark.courier import Courier

    save_secret(new_secret(), tmp_path / "other.key")
    courier = Courier(home / "secret.key")
    sealed = courier.seal([CELL])
    assert CELL.encode() not in sealed and courier.open(sealed) == [CELL]
    with pytest.raises(BloomlinkError, match="another secret"):
        Courier(tmp_path / "other.key", courier.salt).open(sealed)


def test_the_command_encodes_a_folder_of_parquet_files(home, people, study, tmp_path):
    files = ("--study", "study.toml", "--secret", "secret.key", "--out", tmp_path / "a.enc")
    line = ("owner", "encode", "people [1]", *files, "--engine", "spark", "--threads", 1)
    assert "Wrote 3,000 rows" in succeed(*line, cwd=home)
    input_rows(tmp_path / "a.enc", people, study)


def test_the_command_refuses_a_folder_of_other_files(home, tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n")
    files = ("--study", "study.toml", "--secret", "secret.key", "--out", tmp_path / "a.enc")
    message = fail("owner", "encode", tmp_path, *files, "--engine", "spark", cwd=home)
    assert "a.csv is not a Parquet file" in message
