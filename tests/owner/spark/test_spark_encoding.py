"""Encoding on a real standalone master, with Spark's pages and event log turned on."""

import base64
import re
import shutil
from collections import defaultdict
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
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from bloomlink_owner.secret.key_derivation import key_check
from bloomlink_owner.secret.secret_file import new_secret, save_secret
from bloomlink_owner.uploads.row_map import read_row_map
from tests.commands import fail, succeed
from tests.sparks import contents, needs_s3, needs_spark, running_cluster, running_store

pytestmark = [needs_spark, needs_s3]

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
    """The parts disagree on a type, and count time in nanoseconds."""
    home = tmp_path_factory.mktemp("owner")
    (home / "people [1]").mkdir()
    for number, part in enumerate(people.iter_slices(ROWS // FILES)):
        visits = pl.lit(3).cast(pl.String if number else pl.Int64)
        part = part.with_columns(pl.col("dob").dt.cast_time_unit("ns"), visits=visits)
        part.write_parquet(home / "people [1]" / f"{number}.parquet")
    (home / "people [1]" / "_SUCCESS").touch()
    save_secret(SECRET, home / "secret.key")
    save_study(study, home / "study.toml")
    return home


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    yield from running_cluster(tmp_path_factory, workers=1)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    yield from running_store(tmp_path_factory)


@pytest.fixture(scope="module")
def secret(cluster):
    """The one file that the driver and the worker both have."""
    save_secret(SECRET, path := cluster.folder / "worker-0" / "secret.key")
    return path


@pytest.fixture(scope="module")
def spark(cluster):
    from bloomlink_common.spark.session import spark_session

    driver = cluster.folder / "driver"
    (driver / "events").mkdir(parents=True)
    settings = {
        "ui.enabled": "true",
        "ui.port": "0",
        "eventLog.enabled": "true",
        "eventLog.compress": "false",
        "eventLog.dir": driver / "events",
        "local.dir": driver,
        "io.encryption.enabled": "false",  # as in a user's own session
    }
    lines = (f"spark.{name} {value}\n" for name, value in settings.items())
    (driver / "spark-defaults.conf").write_text("".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONF_DIR", str(driver))
        patch.setattr("tempfile.tempdir", str(driver))  # where the driver's log goes
        with spark_session("tests", cluster.url, None) as session:
            yield session


@pytest.fixture(scope="module")
def opened(spark, store, secret):
    """Puts a folder in the bucket, and opens it with a task for each file."""
    from pyarrow import fs

    from bloomlink_owner.spark import parquet

    def table_of(folder, name):
        fs.copy_files(str(folder), f"linkage/{name}", destination_filesystem=store)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(parquet, "TASK_ROWS", 1)
            files = parquet.parquet_source(f"s3://linkage/{name}")
            return parquet.open_parquet_table(spark, files, secret)

    return table_of


@pytest.fixture(scope="module")
def table(opened, home):
    return opened(home / "people [1]", "people")


@pytest.fixture(scope="module")
def encoded(table, study, store, home):
    from pyarrow import fs

    from bloomlink_owner.spark import encode_spark_table

    assert (
        encode_spark_table(table, study, "s3://linkage/out/a.enc").row_map
        == "s3://linkage/out/a.ids"
    )
    (home / "out").mkdir()
    fs.copy_files("linkage/out", str(home / "out"), store)
    return home / "out" / "a.enc"


def input_rows(encoded, people, study):
    """Each uploaded record's row, having checked it against the embedded engine's."""
    row_map = read_row_map(encoded.with_suffix(".ids"))
    with open_encoded(encoded) as upload:
        batches = list(upload.batches())
    rows = row_map.ids.str.strip_prefix("patient-").cast(pl.Int64).to_numpy()
    assert sorted(rows) == list(range(ROWS))
    assert upload.header.key_check == key_check(study, SECRET)
    assert np.array_equal(
        np.concatenate([batch.handles for batch in batches])[:ROWS], row_map.handles
    )
    expected = encode_frame(people, study, SECRET).words[rows]
    assert np.array_equal(np.concatenate([batch.words for batch in batches])[:ROWS], expected)
    return rows


def test_records_are_the_embedded_engines_even_where_the_whole_file_decides(
    table, encoded, people, study
):
    assert table.source.frame.rdd.getNumPartitions() == FILES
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


def people_in(encoded):
    """Each person's row IDs, with its usual record and its variants."""
    row_map, records = read_row_map(encoded.with_suffix(".ids")), defaultdict(list)
    with open_encoded(encoded) as upload:
        for batch in upload.batches():
            for handle, words in zip(batch.handles, batch.words, strict=True):
                records[handle.tobytes()].append(words.tobytes())
    ids = defaultdict(set)
    for row, handle in zip(row_map.ids, row_map.handles, strict=True):
        ids[handle.tobytes()].add(row)
    return {frozenset(ids[h]): (usual, set(rest)) for h, (usual, *rest) in records.items()}


@pytest.fixture(scope="module")
def visits(opened, people, study, tmp_path_factory):
    """Rows that share person numbers across files, and have no IDs. Some have no number."""
    from bloomlink_owner.spark import encode_spark_table

    row, folder = pl.int_range(pl.len()), tmp_path_factory.mktemp("visits")
    numbered = people.drop("id").with_columns(mrn=pl.when(row % 50 > 0).then(pl.format("N{}", row)))
    moved = numbered.head(900).with_columns(pl.col("last_name").reverse())
    for name, part in enumerate([numbered, moved, numbered.head(300)]):
        part.write_parquet(folder / f"{name}.parquet")
    out = tmp_path_factory.mktemp("encoded")
    encode_file(open_table(folder), study, SECRET, out / "embedded.enc")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bloomlink_owner.spark.table.BUCKET_ROWS", 2_000)
        return out, encode_spark_table(opened(folder, "visits"), study, out / "spark.enc")


def test_rows_with_one_person_number_get_one_handle_and_the_embedded_engines_variants(visits):
    out, done = visits
    assert ROWS < done.people < ROWS + 30 and done.variants > 800
    assert people_in(out / "spark.enc") == people_in(out / "embedded.enc")


def pages(context):
    def fetch(path):
        return build_opener(ProxyHandler({})).open(context.uiWebUrl + path, timeout=60).read()

    assert re.fullmatch(r"http://(127\.0\.0\.1|localhost):\d+", context.uiWebUrl)
    api = f"/api/v1/applications/{context.applicationId}"
    paths = ["/environment/", "/jobs/", "/stages/", "/SQL/"]
    paths += [f"{api}/{part}" for part in ("environment", "jobs", "stages?details=true", "sql")]
    return {path: fetch(path) for path in paths}


def test_no_setting_log_page_or_scratch_file_holds_the_secret_a_cell_or_an_id(
    spark, table, encoded, visits, cluster, secret
):
    def quote_a_cell(chunk):
        raise ValueError(str(chunk.rows()))

    with pytest.raises(BloomlinkError, match="ValueError") as failure:
        list(table.source.mapped(quote_a_cell))
    context = spark.sparkContext
    seen = contents(cluster.folder) | pages(context)
    del seen[secret]
    seen |= {"settings": str(context.getConf().getAll()).encode(), "error": str(failure).encode()}
    kinds = " ".join(str(place) for place, content in seen.items() if content)
    assert all(
        kind in kinds for kind in ("stderr", "driver.log", "events_", "shuffle_", "/environment/")
    )
    forms = [SECRET, base64.b64encode(SECRET)[:40], repr(SECRET)[2:-1].encode()]
    forms += [SECRET.hex().encode(), SECRET.hex().upper().encode()]
    forms += [CELL.encode(), CELL.lower().encode(), b"patient-1"]
    assert not [place for place, content in seen.items() if any(form in content for form in forms)]


def test_a_frame_with_an_id_repeated_in_another_partition_is_refused(
    spark, people, study, secret, tmp_path
):
    from bloomlink_owner.spark import encode_spark_table, open_spark_table

    rows = (
        people.head(100)
        .drop("dob")
        .with_columns(dob=pl.date(1900 + pl.int_range(pl.len()), 1, 2))
        .to_arrow()
    )
    frame = spark.createDataFrame(rows)
    with pytest.raises(BloomlinkError, match="row 101 repeats row 1"):
        table = open_spark_table(frame.union(frame.limit(1)), secret)
        encode_spark_table(table, study, tmp_path / "a.enc")
    assert not list(tmp_path.iterdir())


def test_a_path_that_only_the_driver_sees_is_named(spark, home, secret):
    from bloomlink_owner.spark.parquet import open_parquet_table, parquet_source

    with pytest.raises(BloomlinkError, match=r"0\.parquet is out of a Spark executor's reach"):
        open_parquet_table(spark, parquet_source(home / "people [1]"), secret)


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


@pytest.mark.parametrize("engine", ["spark", "embedded"])
def test_a_delta_table_is_refused_and_not_read_with_its_deleted_rows(home, tmp_path, engine):
    shutil.copytree(home / "people [1]", folder := tmp_path / "people")
    (folder / "_delta_log").mkdir()
    (folder / "_delta_log" / f"{0:020}.json").write_text('{"remove":{"path":"0.parquet"}}')
    files = ("--study", "study.toml", "--secret", "secret.key", "--out", tmp_path / "a.enc")
    message = fail("owner", "encode", folder, *files, "--engine", engine, cwd=home)
    assert "holds a Delta table" in message and "Leave its folder as it is" in message
