"""A folder of Parquet files as a DataFrame, in a Spark session of its own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bloomlink_common.errors import BloomlinkError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

TIME_ZONE = "time_zone"
"""The key, in a column's metadata, of the zone in which its times are read."""
_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.mergeSchema": "true",
    # A folder named postcode=01234 holds text, not a number.
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}


@contextmanager
def parquet_frame(path: Path, master: str | None, threads: int | None) -> Iterator["DataFrame"]:
    """Every executor must see the path. It may also be one file."""
    from pyspark.sql import SparkSession

    from bloomlink_common.spark.session import spark_context

    zones = _time_zones(_parquet_files(path)[0])
    literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(path.resolve()))  # Spark takes a pattern
    with spark_context("Bloomlink encoding", master, threads) as context:
        frame = SparkSession(context, options=_SETTINGS).read.parquet(f"file:{literal}")
        for name, zone in zones.items():
            frame = frame.withMetadata(name, {TIME_ZONE: zone})
        yield frame


def _time_zones(file: Path) -> dict[str, str]:
    """The zone of each column that names one. Spark itself ignores it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(file)
    except (pa.ArrowException, OSError):
        raise BloomlinkError(f"{file} is a damaged Parquet file. Export it again.") from None
    return {column.name: zone for column in schema if (zone := getattr(column.type, "tz", None))}


def _parquet_files(path: Path) -> list[Path]:
    """Spark passes over names that start with a dot or an underscore."""
    files = [file for file in path.rglob("[!._]*") if file.is_file()] if path.is_dir() else [path]
    if not files:
        raise BloomlinkError(f"{path} holds no Parquet file. Check the path.")
    for name in files:
        with name.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise BloomlinkError(
                    f"{name} is not a Parquet file, and Spark takes only those. "
                    "Move it away, or leave out --engine."
                )
    return sorted(files)
