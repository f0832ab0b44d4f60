"""SQL databases. One statement reads one snapshot, which is then held in memory."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.options import ReadOptions
from bloomlink_owner.reading.sources.extras import library
from bloomlink_owner.reading.sources.files import File
from bloomlink_owner.reading.sources.frames import frame_chunks, typed_column
from bloomlink_owner.reading.sources.header_row import distinct_headers, refuse_wide
from bloomlink_owner.reading.sources.source import Source, held

PASSWORD_VARIABLE = "BLOOMLINK_DATABASE_PASSWORD"
_DRIVERS = {
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
    "mssql": "mssql+pymssql",
    "sqlserver": "mssql+pymssql",
    "oracle": "oracle+oracledb",
}
_SNAPSHOT = {
    "mssql": "IF (SELECT snapshot_isolation_state FROM sys.databases WHERE name = DB_NAME()) = 1 "
    "SET TRANSACTION ISOLATION LEVEL SNAPSHOT",
}
_READ_ONLY = "SET TRANSACTION READ ONLY"
_FETCHED_CELLS = 500_000
_HARMLESS = (
    r"does not exist|doesn't exist|no such|syntax error|SQL syntax|incorrect syntax|denied"
    r"|unknown column|invalid (object|column|identifier)|read.?only|ambiguous|one statement"
)
"""Errors about the SQL statement, which are safe to show. Any other error may quote a cell."""


def open_sqlite(file: File, options: ReadOptions) -> Source:
    try:
        with closing(_sqlite_connection(file)) as connection:
            query = options.query or _select_all(connection, options.table, file)
            cursor = connection.execute(query)
            headers = [column[0] for column in cursor.description or ()]
            return _fetched(file.name, headers, cursor.fetchmany)
    except (sqlite3.Error, sqlite3.Warning) as error:
        raise _query_failed(file.name, error) from None


def _sqlite_connection(file: File) -> sqlite3.Connection:
    uri = f"{file.path.resolve().as_uri()}?mode=ro" if file.path else ":memory:"
    connection = sqlite3.connect(uri, uri=True)
    if not file.path:
        connection.deserialize(file.content())
    connection.execute("PRAGMA temp_store = MEMORY")  # a sort would spill rows to disk
    connection.execute("PRAGMA query_only = ON")
    return connection


def _select_all(connection: sqlite3.Connection, table: str | None, file: File) -> str:
    listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
    tables = [name for (name,) in connection.execute(listed) if not name.startswith("sqlite_")]
    found = [name for name in tables if table is None or name.lower() == table.lower()]
    if len(found) != 1:
        raise BloomlinkError(
            f"{file} has the tables {', '.join(tables) or '(none)'}. "
            "Choose one with --table, or pass --query."
        )
    return 'SELECT * FROM "{}"'.format(found[0].replace('"', '""'))


def open_database(address: str, options: ReadOptions) -> Source:
    """A server's database. No message repeats an address that may hold a password."""
    scheme = address.partition(":")[0].lower()
    if scheme.partition("+")[0] not in _DRIVERS:
        raise BloomlinkError(
            f"Bloomlink reads no {scheme}:// address. Save the file here, or name a database as "
            "postgresql://, mysql://, mssql://, oracle:// or sqlite:///."
        )
    sql = library("sqlalchemy", "a database")
    url = _url(sql, address, _DRIVERS.get(scheme, scheme))
    if not (options.query or options.table):
        raise BloomlinkError(f"Say which rows of {address} to read, with --table or --query.")
    with _connection(sql, url, address) as connection:
        try:
            connection.exec_driver_sql(_SNAPSHOT.get(connection.dialect.name, _READ_ONLY))
            streamed = connection.execution_options(stream_results=True, no_parameters=True)
            if options.query:
                result = streamed.exec_driver_sql(options.query)
            else:
                schema, _, name = str(options.table).rpartition(".")
                table = sql.table(name, schema=schema or None)
                result = streamed.execute(sql.select(sql.text("*")).select_from(table))
            source = _fetched(address, list(result.keys()), result.fetchmany)
        except sql.exc.SQLAlchemyError as error:
            raise _query_failed(address, getattr(error, "orig", error)) from None
    source.ordered = bool(re.search(r"(?i)\border\s+by\b", options.query or ""))
    return source


def refuse_password(address: str) -> None:
    if re.search(r"(?i)://[^/:]*:.*@|(password|passwd|pwd)(=|%3d)", address):
        raise BloomlinkError(
            "Take the password out of the database's address, where other users can see it. "
            f"Put it in the variable {PASSWORD_VARIABLE}, or in the driver's own file."
        )


def _url(sql: Any, address: str, driver: str) -> Any:
    refuse_password(address)
    try:
        url = sql.make_url(address).set(drivername=driver)
    except (sql.exc.ArgumentError, ValueError):
        raise BloomlinkError("Write the address as postgresql://USER@HOST:PORT/DATABASE.") from None
    if driver.endswith("pymysql") and (settings := Path.home() / ".my.cnf").is_file():
        url = url.update_query_dict({"read_default_file": str(settings), **url.query})
    return url.set(password=os.environ.get(PASSWORD_VARIABLE))


def _connection(sql: Any, url: Any, name: str) -> Any:
    try:
        return sql.create_engine(url, poolclass=sql.NullPool).connect()
    except (ImportError, sql.exc.NoSuchModuleError):
        raise BloomlinkError(
            f"Reading {name} needs the driver {url.drivername}. The extra `readers` has the usual "
            "ones: in Bloomlink's folder, run pip install '.[readers]'"
        ) from None
    except (sql.exc.SQLAlchemyError, OSError, TypeError) as error:
        reason = _first_line(getattr(error, "orig", error))
        raise BloomlinkError(
            f"Cannot connect to {name}: {reason.replace(url.password or chr(0), '***')}. Check the "
            f"address, and the password in {PASSWORD_VARIABLE} or in the driver's own file."
        ) from None


def _first_line(error: object) -> str:
    return str(error).partition("\n")[0].rstrip(". ")


def _query_failed(name: str, error: object) -> BloomlinkError:
    said = _first_line(error)
    if re.search(_HARMLESS, said, re.IGNORECASE) and "decode" not in said:
        return BloomlinkError(f"{name} refused the query: {said}. Check --query or --table.")
    return BloomlinkError(
        f"{name} failed with a {type(error).__name__}, whose text may quote a value. "
        "To see it, run the query in the database's own client."
    )


def _fetched(name: str, headers: list[str], fetch: Callable[[int], Sequence[Any]]) -> Source:
    if not headers:
        raise BloomlinkError(f"The query gives no columns from {name}. Write a SELECT statement.")
    refuse_wide(len(headers), name)
    columns = distinct_headers(headers)

    def chunks() -> Iterator[pl.DataFrame]:
        while rows := fetch(_FETCHED_CELLS // len(columns)):
            cells = map(typed_column, zip(*rows, strict=True))
            yield from frame_chunks(pl.DataFrame(dict(zip(columns, cells, strict=True))))

    return Source(name, columns, held(chunks(), name))
