from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading import open_table
from tests.owner.reading.tables import cleaned, read

DAYS = [date(1935, 1, 14) + timedelta(331 * n) for n in range(100)]
DIGITS = [f"{day:%Y%m%d}" for day in DAYS]


@pytest.fixture
def parquet(tmp_path):
    def save(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return save


def at(zone, hour=0):
    return [datetime.combine(day, time(hour), ZoneInfo(zone)).astimezone(UTC) for day in DAYS]


@pytest.mark.parametrize(
    "kind", [*(pa.decimal128(38, scale) for scale in (0, 2, 3, 4, 10)), pa.decimal256(50, 10)]
)
def test_codes_typed_as_decimals_keep_their_digits(parquet, kind):
    numbers = {"dob": 19870521, "sex": 2, "zip": 53906, "phone": 6174328810, "ssn": 78051121}
    path = parquet({name: pa.array([Decimal(n)], kind) for name, n in numbers.items()})
    assert read(path).row(0) == ("19870521", "f", "53906", "174328810", "78051121")


@pytest.mark.parametrize(
    "unused",
    [
        pa.array(['{"a": 1}'], pa.json_()),
        pa.array([Decimal(1)], pa.decimal256(60, 2)),
        pa.array([bytes(range(240, 256))], pa.uuid()),
        pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
        pa.array([2**31 - 1], pa.date32()),
        pa.array([2**62], pa.timestamp("ms")),
        pa.array([0], pa.timestamp("us", "+05:30")),
    ],
    ids=lambda column: str(column.type),
)
def test_an_unused_column_of_any_type_does_no_harm(parquet, unused):
    assert read(parquet({"surname": ["Lee"], "notes": unused})).rows() == [("lee",)]


def test_without_arrow_a_wide_decimal_is_left_out_and_named(parquet, monkeypatch):
    monkeypatch.setattr("bloomlink_owner.reading.sources.parquet.find_spec", lambda name: None)
    wide = pa.array([Decimal(1)], pa.decimal256(60, 2))
    table = open_table(parquet({"surname": ["Lee"], "cost": wide}))
    assert "Column cost is left out" in table.mapping(table.fields)
    assert table.rows == 1


@pytest.mark.parametrize(
    "zone",
    ["Europe/Berlin", "Europe/London", "Asia/Kolkata", "Australia/Sydney", "America/Lima", "UTC"],
)
def test_local_midnights_in_utc_give_the_local_date(parquet, zone):
    times = at(zone)
    for options in ({}, {"use_deprecated_int96_timestamps": True, "store_schema": False}):
        assert read(parquet({"dob": times}, **options))[:, 0].to_list() == DIGITS
    for spelling in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%Y%m%d%H%M%S+0000"):
        assert cleaned("dob", [f"{each:{spelling}}" for each in times]) == DIGITS


def test_real_times_of_birth_keep_their_day_unless_a_zone_is_named():
    times = [f"{day} {n % 24:02}:00:00" for n, day in enumerate(DAYS)]
    assert cleaned("dob", times) == DIGITS
    assert cleaned("dob", [f"{day}T12:00:00Z" for day in DAYS]) == DIGITS
    evenings = [str(each) for each in at("America/Chicago", 21)]
    assert cleaned("dob", evenings, time_zone="America/Chicago") == DIGITS


def test_midnights_that_may_be_noons_need_a_zone():
    times = [str(each) for each in at("Pacific/Auckland")]
    with pytest.raises(BloomlinkError, match="--time-zone"):
        cleaned("dob", times)
    assert cleaned("dob", times, time_zone="Pacific/Auckland") == DIGITS


@pytest.mark.parametrize(
    ("epoch", "zero", "per_day", "evident"),
    [
        ("excel", date(1899, 12, 30), 1, True),
        ("sas", date(1960, 1, 1), 1, True),
        ("unix", date(1970, 1, 1), 1, False),
        ("sas-seconds", date(1960, 1, 1), 86_400, True),
        ("unix-seconds", date(1970, 1, 1), 86_400, False),
        ("unix-milliseconds", date(1970, 1, 1), 86_400_000, True),
    ],
)
def test_counts_are_read_where_one_epoch_fits_and_refused_where_two_do(
    monkeypatch, epoch, zero, per_day, evident
):
    monkeypatch.setattr("bloomlink_owner.reading.table.pivot_year", lambda fields: 2026)
    counts = pl.DataFrame({"dob": [(day - zero).days * per_day for day in DAYS]})
    assert read(counts, date_epoch=epoch)[:, 0].to_list() == DIGITS
    if evident:
        assert read(counts)[:, 0].to_list() == DIGITS
    else:
        with pytest.raises(BloomlinkError, match=f"--date-epoch {epoch}"):
            read(counts)
