"""One table of people, written in every format."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing

import polars as pl

from bloomlink.synth import Recipe, synthesise

WIDTHS = {"id": 12, "first_name": 24, "last_name": 24, "dob": 10, "sex": 1, "street": 50, "zip": 5}


def people(rows):
    """Text, but for the birth date."""
    frame = synthesise(Recipe(rows=(rows,))).parties["a"].select(*WIDTHS)
    return frame.with_columns(
        last_name=pl.when(pl.int_range(pl.len()) == 0)
        .then(pl.lit("Müller"))
        .otherwise("last_name"),
        dob=pl.col("dob").str.to_date(strict=False),
    )


def write_gzip(frame, path):
    path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("README.txt", "Exported on Monday")
        for number, part in enumerate(frame.iter_slices(-(-len(frame) // 2))):
            archive.writestr(f"export/{number}.csv", part.write_csv())


def write_folder(frame, path):
    path.mkdir()
    first, second = frame.iter_slices(-(-len(frame) // 2))
    first.write_csv(path / "1.csv")
    second.select(reversed(frame.columns)).rename({"dob": "Birth Date"}).write_parquet(
        path / "2.pq"
    )
    (path / "_SUCCESS").touch()


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE people ({', '.join(frame.columns)})")
        marks = ", ".join("?" * frame.width)
        rows = frame.cast(pl.String).iter_rows()
        connection.executemany(f"INSERT INTO people VALUES ({marks})", rows)


def write_fixed_width(frame, path):
    """With its layout beside it."""
    cells = (pl.col(name).fill_null("").str.pad_end(width) for name, width in WIDTHS.items())
    lines = frame.cast(pl.String).select(pl.concat_str(cells)).to_series()
    path.write_text("\r\n".join(lines), "cp1252")
    layout = pl.DataFrame({"name": list(WIDTHS), "width": list(WIDTHS.values())})
    layout.write_csv(path.with_suffix(".layout"))


def patient(row):
    def filled(**elements):
        return {
            name: value for name, value in elements.items() if value not in (None, [None], [{}])
        }

    return filled(
        resourceType="Patient",
        id=row["id"],
        name=[filled(family=row["last_name"], given=[row["first_name"]])],
        gender={"M": "male", "F": "female"}.get(row["sex"], "unknown"),
        birthDate=row["dob"] and str(row["dob"]),
        address=[filled(line=[row["street"]], postalCode=row["zip"])],
    )


def write_ndjson(frame, path):
    with path.open("w") as file:
        file.writelines(json.dumps(patient(row)) + "\n" for row in frame.iter_rows(named=True))


def write_bundle(frame, path):
    entries = [{"resource": patient(row)} for row in frame.iter_rows(named=True)]
    entries.insert(1, {"resource": {"resourceType": "Organization", "name": "Clinic"}})
    path.write_text(json.dumps({"entry": entries, "resourceType": "Bundle", "type": "collection"}))


def write_statistics(frame, path):
    """Sex is coded against the standard, so only its labels tell which is which."""
    import pyreadstat

    if path.suffix == ".xpt":
        return pyreadstat.write_xport(frame, path)
    coded = frame.with_columns(pl.col("sex").replace_strict({"F": 1, "M": 2}, default=None))
    write = pyreadstat.write_dta if path.suffix == ".dta" else pyreadstat.write_sav
    options = {"compress": True} if path.suffix == ".zsav" else {}
    return write(coded, path, variable_value_labels={"sex": {1: "Female", 2: "Male"}}, **options)


def write_dbf(frame, path):
    """With one deleted record."""
    import dbf

    kinds = (f"{name} {'D' if name == 'dob' else f'C({width})'}" for name, width in WIDTHS.items())
    with dbf.Table(str(path), "; ".join(kinds), codepage="cp850") as table:
        table.append({"id": "deleted"})
        dbf.delete(table[0])
        for row in frame.iter_rows(named=True):
            table.append({name: cell for name, cell in row.items() if cell is not None})


def write_dbc(frame, path):
    import dclimplode

    if not (plain := path.with_suffix(".dbf")).exists():
        write_dbf(frame, plain)
    content = plain.read_bytes()
    header = int.from_bytes(content[8:10], "little")
    packer = dclimplode.compressobj()
    checksum = bytes(4)
    path.write_bytes(
        content[:header] + checksum + packer.compress(content[header:]) + packer.flush()
    )


WRITERS = {
    "a.csv": pl.DataFrame.write_csv,
    "a.parquet": pl.DataFrame.write_parquet,
    "a.csv.gz": write_gzip,
    "a.zip": write_zip,
    "a": write_folder,
    "a.sqlite": write_sqlite,
    "a.txt": write_fixed_width,
    "a.ndjson": write_ndjson,
    "a.json": write_bundle,
    **dict.fromkeys(("a.dta", "a.sav", "a.zsav", "a.xpt"), write_statistics),
    "a.dbf": write_dbf,
    "a.dbc": write_dbc,
}
