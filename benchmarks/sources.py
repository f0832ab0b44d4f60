"""`owner encode` from each kind of source, beside CSV and beside the library's own reading."""

import sys
from pathlib import Path

import polars as pl
from measuring import measure, ours
from tables import header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink_owner.reading.sources.databases import PASSWORD_VARIABLE

sys.path.append(str(Path(__file__).parents[1]))  # the tests' writers and PostgreSQL server

from tests.owner.reading import writers
from tests.postgres import PASSWORD, load_people, running_postgres

_READSTAT = "import pyreadstat; pyreadstat.read_{}(name, output_format='dict')"
_FETCH = "rows = cursor.execute('SELECT * FROM people')\nwhile rows.fetchmany(50_000): pass"
_LIBRARY_ALONE = {
    "a.csv.gz": "import gzip; gzip.open(name).read()",
    "a.sqlite": f"import sqlite3; cursor = sqlite3.connect(name)\n{_FETCH}",
    "a.ndjson": "import json\nfor line in open(name): json.loads(line)",
    "a.json": "import ijson\nfor _ in ijson.items(open(name, 'rb'), 'entry.item'): pass",
    "a.dta": _READSTAT.format("dta"),
    "a.sav": _READSTAT.format("sav"),
    "a.zsav": _READSTAT.format("sav"),
    "a.xpt": _READSTAT.format("xport"),
    "a.dbc": "import datasus_dbc; datasus_dbc.decompress_bytes(open(name, 'rb').read())",
    "PostgreSQL": f"import psycopg; cursor = psycopg.connect(name).cursor('rows')\n{_FETCH}",
}
"""Programs that only read the source called `name`."""


def sources(work: Workspace) -> None:
    """Encoding 1M rows from each kind of source."""
    rows = work.rows(MILLION)
    people = pl.read_csv(work.households(rows) / "a.csv", infer_schema=False).select(
        *writers.WIDTHS
    )
    people = people.with_columns(pl.col("dob").str.to_date(strict=False))
    environment = dict.fromkeys((PASSWORD_VARIABLE, "PGPASSWORD"), PASSWORD)
    header(f"Encoding {rows:,} rows from", "CPU s", "Peak MB", "The library alone, CPU s")
    with work.scratch(rows) as scratch, running_postgres() as url:
        (folder := scratch / "sources").mkdir()

        def report(label: str, name: str, *options: str) -> None:
            keys = "--study study.toml --secret secret.key --out a.enc --force"
            cost = measure(ours(f"owner encode {name} {keys}", *options), folder, 1, environment)
            alone = ""
            if program := _LIBRARY_ALONE.get(label):
                command = [sys.executable, "-c", f"name = {name!r}\n{program}"]
                alone = f"{measure(command, folder, 1, environment).cpu:.1f}"
            row(label, f"{cost.cpu:.1f}", f"{cost.megabytes:,.0f}", alone)

        measure(ours("owner secret new --out secret.key"), folder)
        measure(ours("owner init ../a.csv --out study.toml"), folder)
        for name, write in writers.WRITERS.items():
            write(people, folder / name)
            report(name, name, *(("--layout", "a.layout") if name == "a.txt" else ()))
        load_people(url, people)
        report("PostgreSQL", url, "--table", "people")


if __name__ == "__main__":
    with opened(parser(__doc__).parse_args()) as workspace:
        sources(workspace)
