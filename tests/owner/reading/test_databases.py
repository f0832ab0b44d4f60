import os
import sqlite3
from contextlib import closing

import psycopg
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Names
from bloomlink_owner.reading import ReadOptions, open_table, read_raw
from bloomlink_owner.reading.sources.databases import PASSWORD_VARIABLE
from tests.commands import succeed
from tests.owner.reading.tables import read
from tests.owner.reading.writers import people, write_sqlite
from tests.postgres import PASSWORD, load_people, needs_postgres, running_postgres

PEOPLE = people(300)


@pytest.fixture(scope="module")
def server():
    with running_postgres() as url:
        load_people(url, PEOPLE)
        yield url


@pytest.fixture
def url(server, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    return server


@needs_postgres
@pytest.mark.parametrize(
    "rows",
    [
        {"table": "people"},
        {"table": "public.people"},
        {"query": "SELECT * FROM people WHERE id LIKE '%';"},
    ],
)
def test_a_table_or_a_query_gives_the_people(url, rows):
    assert read(url, **rows).sort("*").equals(read(PEOPLE).sort("*"))


@needs_postgres
def test_a_servers_types_are_read_as_a_file_would_write_them(url):
    query = """SELECT 7::numeric(38, 10) AS id, '1987-05-21 00:00+02'::timestamptz AS dob,
        2134::float AS zip, '{"a": 1}'::json AS notes, NULL AS sex, 'Lee'::char(9) AS surname"""
    assert read(url, query=query).row(0) == ("lee", "19870521", None, "2134")
    assert read_raw(url, ReadOptions(query=query))["id"].item() == "7"


@needs_postgres
def test_every_pass_sees_one_snapshot(url, monkeypatch):
    monkeypatch.setattr("bloomlink_owner.reading.sources.source._KEPT_BYTES", 0)
    with psycopg.connect(url, password=PASSWORD, autocommit=True) as connection:
        connection.execute("CREATE TABLE changing AS TABLE people")
        table = open_table(url, ReadOptions(table="changing"))
        connection.execute("DELETE FROM changing")
    assert len(table.ids()) == len(table.cleaned(table.fields, Names.SPLIT)) == 300


@needs_postgres
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({}, "--table or --query"),
        ({"table": "nobody"}, '"nobody" does not exist'),
        ({"table": "people; DROP TABLE people"}, "does not exist"),
        ({"query": "DELETE FROM people RETURNING *"}, "--query"),
        ({"query": "SELECT id, last_name::int FROM people"}, "may quote a value"),
        ({"query": "SELECT last_name FROM people"}, "--id-column"),
    ],
)
def test_a_bad_query_changes_nothing_and_quotes_no_cell(url, rows, message):
    with pytest.raises(BloomlinkError, match=message) as refusal:
        open_table(url, ReadOptions(**rows)).ids()
    assert "ller" not in str(refusal.value)
    assert len(read(url, table="people")) == 300


@needs_postgres
def test_no_message_holds_a_password(url, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "wrong-s3cret")
    for address, message in [
        (url, "password authentication failed"),
        (url.replace("@", ":s3cret/x@"), "Take the password out"),
        (url + "?password=s3cret", "Take the password out"),
    ]:
        with pytest.raises(BloomlinkError, match=message) as refusal:
            read(address, table="people")
        assert "s3cret" not in str(refusal.value)


@needs_postgres
def test_a_database_links_with_a_file_under_the_drivers_own_password_file(server, tmp_path):
    (tmp_path / "pgpass").write_text(f"*:*:*:owner:{PASSWORD}")
    (tmp_path / "pgpass").chmod(0o600)
    PEOPLE.with_columns(notes="last_name").write_csv(tmp_path / "a.csv")
    options = "--table", "people", "--map", "notes=ignore", "--out", "out"
    environment = os.environ | {"PGPASSFILE": str(tmp_path / "pgpass")}
    succeed("bloomlink", "link", "a.csv", server, *options, cwd=tmp_path, env=environment)
    ours, theirs = (read_raw(tmp_path / "out" / name) for name in ("a.csv", "postgres.csv"))
    assert len(ours.join(theirs, on=["id", "cluster_id"])) > 290


def test_sqlite_needs_a_table_named_only_where_it_has_several(tmp_path):
    path = tmp_path / "a b?.db"
    write_sqlite(PEOPLE, path)
    assert read(f"sqlite:///{path}").equals(read(PEOPLE))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE mixed (zip)")
        connection.execute("INSERT INTO mixed VALUES (2134), ('02134'), (2134.0)")
    with pytest.raises(BloomlinkError, match="tables mixed, people"):
        read(path)
    assert read(path, table="Mixed")["postcode"].to_list() == ["2134"] * 3
    with pytest.raises(BloomlinkError, match="readonly"):
        read(path, query="DELETE FROM people")


def test_a_query_is_not_ignored_for_a_file(tmp_path):
    PEOPLE.write_csv(tmp_path / "a.csv")
    with pytest.raises(BloomlinkError, match="for a database"):
        read(tmp_path / "a.csv", query="SELECT * FROM a WHERE consent")
