"""Encoding a whole table, or a change to a standing project."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import Engine, check_engine, is_url
from bloomlink_common.runtime.outputs import File
from bloomlink_common.study.schema import Study
from bloomlink_owner.encoding import CHANGE_FILE, Encoded, check_outputs, encode_file, follow_map
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.options import DEFAULTS
from bloomlink_owner.secret import Secret
from bloomlink_owner.steps.arguments import Data, as_study, say_columns, say_recipient
from bloomlink_owner.uploads.update import Updated, encode_change, ids_to_withdraw


def encode(
    data: Data,
    study: Study | File,
    secret: File,
    out: File,
    *,
    no_duplicates: bool = False,
    previous: File | None = None,
    withdraw_most: bool = False,
    force: bool = False,
    threads: int | None = None,
    engine: str = Engine.EMBEDDED,
    master: str | None = None,
    read: ReadOptions = DEFAULTS,
) -> Encoded:
    """Write the encoded file for the linker, and beside it the row map that stays with you."""
    check_engine(engine, master, study, out)
    if not is_url(out):
        check_outputs(Path(out), force=force, inputs=[data, study, secret])
    key = Secret.load(Path(secret))
    choices: dict[str, Any] = {
        "no_duplicates": no_duplicates,
        "previous": Path(previous) if previous else None,
        "withdraw_most": withdraw_most,
        "force": force,
    }
    if engine == Engine.EMBEDDED:
        say_recipient(agreed := as_study(study))
        table = open_table(data, read)
        follow_map(table, choices["previous"])
        say_columns(table, agreed)
        return encode_file(table, agreed, key, Path(out), threads=threads, **choices)

    from bloomlink_common.spark.session import spark_session
    from bloomlink_common.spark.storage import study_at
    from bloomlink_owner.spark import encode_spark_table
    from bloomlink_owner.spark.parquet import open_parquet_table, parquet_source

    say_recipient(agreed := study_at(study))
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if not isinstance(data, str | Path):
        raise BloomlinkError("Spark encodes Parquet files. Pass their one folder's path or URL.")
    files = parquet_source(data)
    with spark_session("Bloomlink encoding", master, threads) as spark:
        table = open_parquet_table(spark, files, secret, read)
        follow_map(table, choices["previous"])
        say_columns(table, agreed)
        return encode_spark_table(table, agreed, out, **choices)


def update(
    data: "Data | None",
    study: Study | File,
    secret: File,
    ids: File,
    out: File,
    *,
    withdraw: Iterable[object] = (),
    withdraw_list: File | None = None,
    withdraw_most: bool = False,
    force: bool = False,
    threads: int | None = None,
    read: ReadOptions = DEFAULTS,
) -> Updated:
    """Write a change: the new and corrected rows in `data`, and the row IDs to withdraw.

    The row map `ids` gains the new rows.
    """
    CHANGE_FILE.check(out, force=force, inputs=[data, study, secret, ids, withdraw_list])
    agreed, key = as_study(study), Secret.load(Path(secret))
    named = [withdraw] if isinstance(withdraw, str) else [*map(str, withdraw)]
    gone = ids_to_withdraw(named, Path(withdraw_list) if withdraw_list else None)
    table = None if data is None else open_table(data, read)
    if table:
        follow_map(table, Path(ids), is_change=True)
        say_columns(table, agreed)
    return encode_change(
        table, gone, agreed, key, Path(ids), Path(out), withdraw_most=withdraw_most, threads=threads
    )
